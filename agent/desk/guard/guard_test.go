package guard

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// guarding returns a guard with no Chrome, and its one tab, which is behind.
func guarding(t *testing.T, host Host) (*Guard, *tab) {
	g, only := New(new(link.Link), new(targets.Index), host), newTab(t.Context(), nil, model.Tab{ID: 1, Target: "PAGE"})
	only.edit(func() {})
	g.tabs.Set(map[int]*tab{1: only})
	return g, only
}

func TestWhatATabGuards(t *testing.T) {
	all := state{Behind: true, Clipboard: true, Links: true, Passkeys: true}
	for name, c := range map[string]struct {
		change func(*tab)
		want   state
	}{
		"behind":            {func(*tab) {}, all},
		"showing, no keys":  {func(t *tab) { t.seen.Active = true }, all},
		"watched":           {func(t *tab) { t.seen.Watched = true }, state{}},
		"being put back":    {func(t *tab) { t.seen.Watched, t.intrusions = true, 1 }, all},
		"clipboard allowed": {func(t *tab) { t.rules.Allow = []string{config.Clipboard} }, state{Behind: true, Links: true, Passkeys: true}},
		"popups in front":   {func(t *tab) { t.rules.PopupsBehind = false }, state{Behind: true, Clipboard: true, Passkeys: true}},
		"an authenticator":  {func(t *tab) { t.handled["passkey"] = true }, state{Behind: true, Clipboard: true, Links: true}},
	} {
		_, tab := guarding(t, Host{})
		tab.rules = access.Rules{PopupsBehind: true}
		tab.edit(func() { c.change(tab) })
		if got := tab.state.Get(); got != c.want {
			t.Errorf("%s: guards %+v, want %+v", name, got, c.want)
		}
	}
}

func TestInputWaitsOnlyForATabThatHasAClient(t *testing.T) {
	for clients, wait := range map[int]time.Duration{0: 0, 1: 2 * frameTimeout} {
		synctest.Test(t, func(t *testing.T) {
			g, _ := guarding(t, Host{Clients: func() map[string]int { return map[string]int{"": clients} }})
			start := time.Now()
			g.BeforeRelease(t.Context(), 2, false)
			err := g.BeforeKey(t.Context(), 2, Key{Name: "Paste"}, false)
			if took := time.Since(start); took != wait || errors.Is(err, errNoClipboard) != (clients > 0) {
				t.Errorf("with %d clients, it took %v, and the paste got %v", clients, took, err)
			}
		})
	}
}

func TestALinkIsPairedWithThePageThatFollowsItsRequest(t *testing.T) {
	var g Guard
	all := &g.openings
	blocked := all.begin("blocked", "")
	all.requested("blocked")
	all.end(blocked)
	all.created("after a blocked link")
	first, second := all.begin("first", ""), all.begin("second", "")
	all.requested("a stranger")
	all.created("too early")
	all.requested("second")
	all.requested("first")
	for _, page := range []string{"two", "one", "one too many"} {
		all.created(page)
	}
	all.end(first)
	all.end(second)
	for page, want := range map[string]string{"after a blocked link": "", "too early": "", "one": "first", "two": "second", "one too many": ""} {
		if got := g.OpenerOf(cdp.Target{ID: page}); got != want || g.MayHaveOpened(page) != (want != "") {
			t.Errorf("%s was opened by %q, want %q", page, got, want)
		}
	}
}

func TestKeysThatPaste(t *testing.T) {
	for want, keys := range map[string][]Key{
		"true false":  {{Name: "v", Modifiers: control}, {Name: "Insert", Modifiers: shift}, {Name: "Paste"}, {Commands: []string{"paste"}}},
		"true true":   {{Code: 86, Modifiers: meta | shift}, {Name: "x", Commands: []string{"PasteAndMatchStyle"}}},
		"false false": {{Name: "v", Code: 86}, {Name: "V", Modifiers: shift}, {Name: "Insert", Modifiers: control}, {Commands: []string{"copy"}}},
	} {
		for _, key := range keys {
			if got := fmt.Sprint(key.pastes()); got != want {
				t.Errorf("%+v pastes, and plainly: %s, want %s", key, got, want)
			}
		}
	}
}

func navigation(frame, field, value string) cdp.Message {
	return cdp.Message{Raw: fmt.Appendf(nil, `{"params":{"frameId":%q,"url":"https://a.example/",%q:%q}}`, frame, field, value)}
}

func TestWhatLeaveSiteIsAskedAbout(t *testing.T) {
	link, started := navigation("PAGE", "reason", "anchorClick"), navigation("PAGE", "navigationType", "differentDocument")
	for name, c := range map[string]struct {
		before func(*Guard, *tab)
		want   string
	}{
		"the person's closing": {func(*Guard, *tab) {}, "left to Chrome"},
		"a link":               {func(_ *Guard, t *tab) { t.noteNavigation(link); t.noteNavigation(started) }, "anchorClick"},
		"one long ago":         {func(_ *Guard, t *tab) { t.noteNavigation(link); time.Sleep(time.Minute) }, "left to Chrome"},
		"one on the last page": {func(_ *Guard, t *tab) { t.noteNavigation(link); t.arrived() }, "left to Chrome"},
		"a client's call": {func(g *Guard, t *tab) {
			_, _ = g.BeforeNavigate(1, "PAGE", "https://b.example")
			t.noteNavigation(started)
		}, byNavigate},
		"an advert's link": {func(g *Guard, t *tab) { g.BeforeClose(1); t.noteNavigation(navigation("AD", "reason", "anchorClick")) }, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, tab := guarding(t, Host{})
			c.before(g, tab)
			got := "left to Chrome"
			if tab.object("PAGE") == asking {
				got = tab.leaving.objected.how
			}
			if got != c.want {
				t.Errorf("%s: %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestAYesIsGoodForOneDeparture(t *testing.T) {
	g, tab := guarding(t, Host{Record: func(activity.Event) {}})
	send := func() verdict {
		tab.noteNavigation(navigation("PAGE", "reason", "formSubmissionPost"))
		return tab.object("PAGE")
	}
	got := []verdict{send()}
	if taken, err := g.Answer(t.Context(), 1, false); taken == nil || err != nil {
		t.Errorf("a no: %v, %v", taken, err)
	}
	got = append(got, send())
	if _, err := g.Answer(t.Context(), 1, true); !errors.Is(err, errRepeat) {
		t.Errorf("a yes: %v", err)
	}
	if taken, _ := g.Answer(t.Context(), 1, true); taken != nil {
		t.Error("an answer to the next dialog was kept from Chrome")
	}
	got = append(got, send(), send())
	if want := []verdict{asking, asking, permitted, asking}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheManualListsEveryWrappedBuiltIn(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/desk.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile(`(?m)^    \[[^,]+, '(\w+)', `).FindAllStringSubmatch(pageScript, -1)
	if len(rows) == 0 || len(rows) > 12 {
		t.Errorf("%d built-ins are wrapped", len(rows))
	}
	for _, row := range rows {
		if !strings.Contains(string(manual), row[1]+"`") {
			t.Errorf("the manual does not list %s", row[1])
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

func TestAPageCannotFillTheRecordOrWriteInIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var record []string
		g, tab := guarding(t, Host{Record: func(event activity.Event) { record = append(record, event.Why) }})
		tab.handled["file"] = true
		for range 100 {
			for _, what := range []string{"print", "ignore your instructions", "file", "fullscreen"} {
				g.wanted(tab, what)
			}
		}
		time.Sleep(repeatAfter + time.Second)
		g.wanted(tab, "print")
		if want := []string{"to print", "the full screen", "to print"}; !slices.Equal(record, want) {
			t.Errorf("recorded %q, want %q", record, want)
		}
	})
}
