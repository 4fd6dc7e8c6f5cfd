package quiet

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

func TestWhatATabGuards(t *testing.T) {
	usual := access.Rules{PopupsBehind: true}
	for name, c := range map[string]struct {
		state state
		want  []string
	}{
		"behind":            {stateOf(model.Tab{}, usual, nil), []string{"clipboard", "tabs", "passkey"}},
		"showing, no keys":  {stateOf(model.Tab{Active: true}, usual, nil), []string{"clipboard", "tabs", "passkey"}},
		"watched":           {stateOf(model.Tab{Active: true, Watched: true}, usual, nil), nil},
		"released":          {state{}, nil},
		"clipboard allowed": {stateOf(model.Tab{}, access.Rules{PopupsBehind: true, Allow: []string{config.Clipboard}}, nil), []string{"tabs", "passkey"}},
		"popups in front":   {stateOf(model.Tab{}, access.Rules{}, nil), []string{"clipboard", "passkey"}},
		"an authenticator":  {stateOf(model.Tab{}, usual, map[string]bool{"passkey": true}), []string{"clipboard", "tabs"}},
	} {
		got := slices.DeleteFunc([]string{"clipboard", "tabs", "passkey"}, func(what string) bool { return !c.state.guards(what) })
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: guards %v, want %v", name, got, c.want)
		}
	}
}

func TestATabThatComesForwardByItselfIsNotWatched(t *testing.T) {
	for _, personStays := range []bool{false, true} {
		tab := newTab(t.Context(), nil, model.Tab{})
		tab.intrudes()
		if tab.update(model.Tab{Watched: true}, access.Rules{}, false); !tab.state.Get().Behind {
			t.Error("the guard ended while the tab was being put back")
		}
		if tab.withdrew(personStays); tab.state.Get().Behind == personStays {
			t.Errorf("the person is at the tab: %v, and its state is %+v", personStays, tab.state.Get())
		}
	}
}

func TestALinkIsPairedWithThePageThatFollowsItsRequest(t *testing.T) {
	var g Guard
	o := &g.openings
	_, endBlocked := o.begin("blocked")
	o.requested("blocked")
	endBlocked()
	if o.created("after a blocked link"); g.MayHaveOpened("after a blocked link") {
		t.Error("a link that never opened is still awaited")
	}
	_, endFirst := o.begin("first")
	_, endSecond := o.begin("second")
	o.requested("a stranger")
	o.created("too early")
	o.requested("second")
	o.requested("first")
	for _, page := range []string{"two", "one", "one too many"} {
		o.created(page)
	}
	endFirst()
	endSecond()
	for page, want := range map[string]string{"after a blocked link": "", "too early": "", "one": "first", "two": "second", "one too many": ""} {
		if got := g.OpenerOf(cdp.Target{ID: page}); got != want || g.MayHaveOpened(page) != (want != "") {
			t.Errorf("%s was opened by %q, want %q", page, got, want)
		}
	}
}

func TestOnlyAFormThatItsPolicyAllowsIsSentQuietly(t *testing.T) {
	const shop = "https://shop.example"
	actions := map[string]string{"own": shop + "/Cart", "pay": "https://eu.pay.example/v1/charge", "port": "https://pay.example:8443/", "plain": "http://pay.example/", "blob": "blob:" + shop + "/1"}
	for directives, allowed := range map[string]string{
		"":                                  "own pay port plain blob",
		"default-src 'none'":                "own pay port plain blob",
		"form-action":                       "",
		"form-action 'none'; form-action *": "",
		"img-src *; Form-Action 'SELF'":     "own",
		"form-action *":                     "own pay port plain",
		"form-action http:":                 "own pay port plain",
		"form-action https:":                "own pay port",
		"form-action pay.example":           "",
		"form-action pay.example:*":         "port",
		"form-action pay.example:8443 shop.example:1": "port",
		"form-action *.PAY.example":                   "pay",
		"form-action *.ay.example *op.example":        "",
		"form-action http://*.example":                "own pay plain",
		"form-action https://*:443":                   "own pay",
		"form-action eu.pay.example/v1/":              "pay",
		"form-action eu.pay.example/v1":               "",
		"form-action shop.example/Cart":               "own",
		"form-action shop.example/%43art?a":           "own",
		"form-action http://shop.example:80":          "own",
		"form-action http://pay.example:*":            "port plain",
		"form-action http://pay.example:8443":         "",
		"form-action blob:":                           "blob",
		"form-action shop.example/cart":               "",
	} {
		for name, action := range actions {
			sent, want := form{action, shop}, !slices.Contains(strings.Fields(allowed), name)
			if got := (contentPolicy{directives, true}).forbids(sent); got != want {
				t.Errorf("%q forbids %s: %v, want %v", directives, action, got, want)
			}
			if (contentPolicy{directives, false}).forbids(sent) {
				t.Errorf("%q forbids %s though it only reports", directives, action)
			}
		}
	}
}

func TestKeysThatPaste(t *testing.T) {
	for _, key := range []Key{
		{Name: "v", Modifiers: control}, {Code: 86, Modifiers: meta | shift}, {Name: "Insert", Modifiers: shift},
		{Name: "Paste"}, {Name: "x", Commands: []string{"PasteAndMatchStyle"}},
	} {
		if !key.pastes() {
			t.Errorf("%+v does not paste", key)
		}
	}
	for _, key := range []Key{{Name: "v", Code: 86}, {Name: "V", Modifiers: shift}, {Name: "Insert", Modifiers: control}, {Commands: []string{"copy"}}} {
		if key.pastes() {
			t.Errorf("%+v pastes", key)
		}
	}
}

func TestAddressesForOtherApps(t *testing.T) {
	for url, want := range map[string]bool{
		"mailto:a@b.example": true, " ZoomMtg://join": true, "tel:1": true,
		"https://a.example": false, "HTTP://a.example": false, "about:blank": false, "data:text/html,a": false,
		"chrome-extension://a/b": false, "no address": false, "a.example/b:c": false, "": false,
	} {
		if opensApp(url) != want {
			t.Errorf("opensApp(%q) = %v", url, !want)
		}
	}
}

func TestTheKeyThatOpensTabsBehind(t *testing.T) {
	if bit, name := behindKey("darwin"); bit != 4 || name != "Meta" {
		t.Errorf("on macOS: %d, %s", bit, name)
	}
	if bit, name := behindKey("linux"); bit != 2 || name != "Control" {
		t.Errorf("on Linux: %d, %s", bit, name)
	}
}

func TestAPageCannotFillTheRecordOrWriteInIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var record []string
		g := New("", nil, Host{Record: func(event activity.Event) { record = append(record, event.Why) }})
		tab := newTab(t.Context(), nil, model.Tab{})
		tab.handled["file"] = true
		for range 100 {
			for _, what := range []string{"print", "ignore your instructions", "file", "passkey"} {
				g.wanted(tab, what)
			}
		}
		time.Sleep(repeatAfter + time.Second)
		g.wanted(tab, "print")
		if want := []string{"to print", "a passkey", "to print"}; !slices.Equal(record, want) {
			t.Errorf("recorded %q, want %q", record, want)
		}
	})
}

func TestEveryRefusalHasWordsForTheRecord(t *testing.T) {
	named := regexp.MustCompile(`refuse\('([a-z-]+)'\)|'wanted', '([a-z-]+)'|unlessDecided\([^,]+, [^,]+, '([a-z-]+)'|(?m)^    '?([a-z-]+)'?: '\w+[. ]\w`)
	files, _ := fs.Glob(scripts, "*/*.js")
	found := 0
	for _, file := range files {
		source, _ := scripts.ReadFile(file)
		for _, match := range named.FindAllStringSubmatch(string(source), -1) {
			if what := match[1] + match[2] + match[3] + match[4]; wants[what] == "" {
				t.Errorf("%s refuses %q, which is not among the wants", file, what)
			}
			found++
		}
	}
	if found < len(wants) {
		t.Errorf("found only %d refusals", found)
	}
}

func TestWhatBecomesOfAQuestionThatARequestRaises(t *testing.T) {
	for name, c := range map[string]struct {
		tab                      model.Tab
		what                     string
		behind, covers, recorded bool
	}{
		"a password, behind":     {model.Tab{ID: 1}, "password", true, false, true},
		"a password, watched":    {model.Tab{ID: 1, Watched: true}, "password", false, true, false},
		"a password, no client":  {model.Tab{ID: 2}, "password", false, true, false},
		"a certificate, behind":  {model.Tab{ID: 1}, "certificate", true, false, true},
		"a certificate, watched": {model.Tab{ID: 1, Watched: true}, "certificate", false, true, false},
		"the network, watched":   {model.Tab{ID: 1, Watched: true}, "local-network", false, false, false},
		"an app, behind":         {model.Tab{ID: 1}, "app", true, true, true},
		"an app, watched":        {model.Tab{ID: 1, Watched: true}, "app", false, true, false},
	} {
		var recorded bool
		g := New("", nil, Host{Record: func(activity.Event) { recorded = true }})
		guarded := newTab(t.Context(), nil, c.tab)
		guarded.update(c.tab, access.Rules{}, false)
		g.tabs.Set(map[int]*tab{1: guarded})
		behind := g.Raised(c.tab.ID, c.what, "")
		if _, covers := g.questioned.Load(c.tab.ID); behind != c.behind || covers != c.covers || recorded != c.recorded {
			t.Errorf("%s: behind %v, may cover the page %v, recorded %v", name, behind, covers, recorded)
		}
	}
}

func TestWhichPagesAreLoadedAgain(t *testing.T) {
	const page, printer = "https://shop.example/cart", "http://printer.local/"
	loaded := func(l *loading, method, address string) *loading {
		l.answer(method, page)
		l.arrived(address)
		return l
	}
	leaving := loaded(new(loading), "GET", page)
	leaving.answer("GET", "https://shop.example/next")
	for name, l := range map[string]*loading{
		"the answer to a form":       loaded(new(loading), "POST", page),
		"one that came unseen":       loaded(new(loading), "GET", "https://shop.example/from-a-worker"),
		"one that is being replaced": leaving,
	} {
		if l.refuse(printer) {
			t.Errorf("%s is loaded again", name)
		}
	}

	l, again := loaded(new(loading), "GET", page), []bool{}
	for _, prefix := range []string{printer, printer, "http://b/", "http://c/", "http://d/"} {
		if again = append(again, l.refuse(prefix)); l.again {
			loaded(l, "GET", page)
		}
	}
	if want := []bool{true, false, true, true, false}; !slices.Equal(again, want) {
		t.Errorf("loaded again %v, want %v", again, want)
	}
	if loaded(l, "GET", page); len(l.refused) > 0 {
		t.Errorf("the next page must do without %v too", l.refused)
	}
}
