package targets

import (
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

var view = viewOf(model.Strip{Tabs: []model.Tab{
	scripted.Tab(1, "OWN", "ours"), scripted.Tab(2, "FOREIGN", "theirs"), scripted.Tab(3, "PERSON", ""),
}}, &scripted.Extension{})

func TestWhatAViewAdmits(t *testing.T) {
	for place, want := range map[Place]bool{
		{}: false, {Kind: Tab}: false, {Tab: 1}: false, {Kind: Worker}: false, {Kind: Private}: false, InTab(2): false, InTab(3): false,
		InTab(1): true, {Kind: Browser}: true,
	} {
		if view.Admits("ours", place) != want || view.Admits("", place) || (View{}).Admits("ours", place) {
			t.Errorf("%+v: want %v, and only for a session, in a known view", place, want)
		}
	}
}

func TestWhoseASitesWorkerIs(t *testing.T) {
	const shop = "https://shop.example.com/"
	page := func(id, url string) cdp.Target {
		return cdp.Target{ID: id, Type: "page", URL: url, Context: scripted.Profile}
	}
	frame := func(id, parent, url string) cdp.Target {
		return cdp.Target{ID: id, Type: "iframe", URL: url, Parent: parent, Context: scripted.Profile}
	}
	own, elsewhere := page("OWN", shop), page("PERSON", shop)
	elsewhere.Context = "ANOTHER"
	for name, c := range map[string]struct {
		targets  []cdp.Target
		arrivals []arrival
		want     string
	}{
		"no tab uses the site":         {nil, nil, ""},
		"one session does":             {[]cdp.Target{own, page("PERSON", "https://example.org/")}, nil, "ours"},
		"only in a frame of a frame":   {[]cdp.Target{page("OWN", ""), frame("A", "OWN", ""), frame("B", "A", shop)}, nil, "ours"},
		"another session too":          {[]cdp.Target{own, page("FOREIGN", shop)}, nil, ""},
		"the person too":               {[]cdp.Target{own, page("PERSON", shop)}, nil, ""},
		"the person, on another host":  {[]cdp.Target{own, page("PERSON", "http://www.example.com:8080/")}, nil, ""},
		"the person, in a blob":        {[]cdp.Target{own, page("PERSON", "blob:"+shop+"1")}, nil, ""},
		"the person, at an odd path":   {[]cdp.Target{own, page("PERSON", shop+"sale-50%")}, nil, ""},
		"the person, in a frame":       {[]cdp.Target{own, page("PERSON", ""), frame("A", "PERSON", shop)}, nil, ""},
		"a frame of nobody knows what": {[]cdp.Target{own, frame("A", "LOST", shop)}, nil, ""},
		"the person, in other profile": {[]cdp.Target{own, elsewhere}, nil, "ours"},
		"the person is on the way":     {[]cdp.Target{own}, []arrival{{3, shop}}, ""},
		"the session is on the way":    {[]cdp.Target{own}, []arrival{{1, shop}}, "ours"},
	} {
		counts := census{whole: true, targets: map[string]counted{}, arrivals: c.arrivals}
		for _, target := range append(c.targets, cdp.Target{ID: "W", Type: "service_worker", URL: shop + "sw.js", Context: scripted.Profile}) {
			counts.targets[target.ID] = counted{Target: target, site: siteOf(target.URL)}
		}
		if got := counts.workers(view)["W"].Session; got != c.want {
			t.Errorf("%s: it is %q's, want %q", name, got, c.want)
		}
		if counts.whole = false; len(counts.workers(view)) > 0 {
			t.Errorf("%s: it is somebody's before every target is known", name)
		}
	}
}
