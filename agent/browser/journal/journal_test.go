package journal

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/model"
)

// strip reads tabs written as address, address>bound or either with :session. One with no page yet starts with ?. Their ids count up from firstID.
func strip(firstID int, text string) (s model.Strip) {
	for i, word := range strings.Fields(text) {
		address, session, _ := strings.Cut(word, ":")
		address, bound, _ := strings.Cut(address, ">")
		address, empty := strings.CutPrefix(address, "?")
		s.Tabs = append(s.Tabs, model.Tab{ID: firstID + i, URL: address, Bound: bound, Empty: empty, Group: group(session)})
	}
	return s
}

func group(session string) model.Group {
	if session == "" {
		return model.Group{}
	}
	return model.Group{Title: "Claude · " + session, Color: "yellow"}
}

// fake is a restored Chrome.
type fake struct {
	strip model.Strip
	stuck error
}

func (f *fake) Strip(context.Context) (model.Strip, error) {
	return model.Strip{Tabs: slices.Clone(f.strip.Tabs)}, nil
}

func (f *fake) Release(ctx context.Context, tab int) error { return f.Claim(ctx, tab, "") }

func (f *fake) Claim(_ context.Context, id int, session string) error {
	if f.stuck == nil {
		f.strip.Tabs[slices.IndexFunc(f.strip.Tabs, func(t model.Tab) bool { return t.ID == id })].Group = group(session)
	}
	return f.stuck
}

func (f *fake) Reopen(_ context.Context, url, session string) (int, error) {
	id := 900 + len(f.strip.Tabs)
	f.strip.Tabs = append(f.strip.Tabs, model.Tab{ID: id, URL: url, Title: "+", Group: group(session)})
	return id, nil
}

func (f *fake) Restore(ctx context.Context, url, session string) error {
	_, err := f.Reopen(ctx, url, session)
	return err
}

func (f *fake) Close(_ context.Context, tab model.Tab) error {
	if tab.Session() == "" {
		panic("closed a tab of the person's")
	}
	f.strip.Tabs = slices.DeleteFunc(f.strip.Tabs, func(t model.Tab) bool { return t.ID == tab.ID })
	return nil
}

// restore reconciles a strip, and describes the outcome. A tab that was opened anew has a plus.
func restore(t *testing.T, j *Journal, run, restored string) string {
	t.Helper()
	chrome := &fake{strip: strip(100, restored)}
	if err := j.Reconcile(t.Context(), "profile", run, chrome); err != nil {
		t.Fatal(err)
	}
	j.Note(model.Strip{}, chrome.strip)
	var words []string
	for _, tab := range chrome.strip.Tabs {
		words = append(words, strings.TrimSuffix(tab.Title+tab.Heading()+":"+tab.Session(), ":"))
	}
	return strings.Join(words, " ")
}

// after returns a journal that has seen these readings of the strip.
func after(t *testing.T, readings ...string) *Journal {
	t.Helper()
	j := Open(t.TempDir() + "/journal.json")
	restore(t, j, "first", "")
	var before model.Strip
	for _, text := range readings {
		j.Note(before, strip(1, text))
		before = strip(1, text)
	}
	return j
}

func TestEachChangedTabIsBackOnceWithItsOwner(t *testing.T) {
	for name, c := range map[string]struct{ readings, restored, want string }{
		"taken back, and closed by Chrome":    {"work:a bank:a | work:a bank", "work:a", "work:a +bank"},
		"taken back, and in its group":        {"work:a bank:a | work:a bank", "work:a bank:a", "work:a bank"},
		"taken back, and saved":               {"work:a bank:a | work:a bank", "work:a bank", "work:a bank"},
		"taken back, and doubled":             {"bank:a | bank", "bank:a bank", "bank"},
		"taken back, and then navigated":      {"login:a | login | bank", "", "+bank"},
		"in its group at its earlier address": {"login:a | login | bank", "login:a", "login"},
		"taken back, and then closed":         {"work:a bank:a | work:a bank | work:a", "work:a", "work:a"},
		"taken back beside the person's twin": {"bank bank:a | bank bank", "bank", "bank +bank"},
		"taken back beside a session's twin":  {"bank:a bank:a | bank:a bank", "bank:a", "bank:a +bank"},
		"another session's tab at the place":  {"bank:a | bank", "bank:b", "bank:b +bank"},
		"two taken back from one address":     {"bank:a bank:a | bank bank", "bank:a", "bank +bank"},
		"given, and doubled":                  {"gift | gift:a", "gift:a gift", "gift:a"},
		"given, and left with the person":     {"gift | gift:a", "gift", "gift:a"},
		"given, with a twin that was kept":    {"gift gift | gift gift:a", "gift gift", "gift gift +gift:a"},
		"given, with a twin taken back":       {"x x:b | x:a x", "x", "x +x:a"},
		"given and taken back":                {"gift | gift:a | gift", "gift:a gift", "gift"},
		"moved between sessions":              {"work:a | work:b", "work:a", "work:b"},
		"moved, beside a tab of the person's": {"work:a | work:b", "work work:b", "work work:b"},
		"its tab is on its way to a mate's":   {"bank:a work:a | bank work:a", "bank>work:a", "work:a +bank"},
		"it is on its way to sign in":         {"bank:a | bank", "bank>login:a", "login"},
		"a double is on its way":              {"work:a gift | work:a gift:a", "work:a old>gift:a gift", "work:a gift:a"},
		"given, and tripled over a mate":      {"work:a gift | work:a gift:a", "gift:a gift:a gift", "gift:a +work:a"},
		"a mate is doubled":                   {"work:a bank:a | work:a bank", "work:a work:a", "work:a +bank"},
		"a mate has moved on":                 {"work:a bank:a | work:a bank", "login:a", "login:a +bank"},
		"another session's tab is lost":       {"work:b bank:a | work:b bank", "", "+bank"},
		"a mate has no page yet":              {"work:a gift | work:a gift:a", "gift:a ?work:a", "gift:a +work:a"},
		"a mate was left blank":               {"work:a gift | work:a gift:a", "gift:a ?:a", "gift:a +work:a"},
		"a moved tab has no page yet":         {"work:a | work:b", "?work:b", "+work:b"},
		"a take-back has no page yet":         {"bank:a | bank", "?bank:a", "+bank"},
		"other tabs have no page yet":         {"bank:a | bank", "bank ?new:a ?:b ?", "bank new:a :b "},
		"nothing changed hands":               {"work:a mine | work:a mine new", "work:a", "work:a"},
	} {
		if got := restore(t, after(t, strings.Split(c.readings, "|")...), "second", c.restored); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASecondCrashLosesNothingEither(t *testing.T) {
	j := after(t, "bank:a", "bank")
	restore(t, j, "second", "")
	if got := restore(t, j, "third", ""); got != "+bank" {
		t.Errorf("got %q", got)
	}
	j = after(t, "bank:a work:a", "bank work:a")
	restore(t, j, "second", "bank>work:a")
	if got := restore(t, j, "third", ""); got != "+bank +work:a" {
		t.Errorf("with a tab on its way: got %q", got)
	}
}

func TestOnlyACrashOfTheSameProfileIsMended(t *testing.T) {
	if got := restore(t, after(t, "bank:a", "bank"), "first", "bank:a"); got != "bank:a" {
		t.Errorf("in the same run: %q", got)
	}
	j := after(t, "bank:a", "bank")
	if j.Clear(); restore(t, j, "second", "") != "" {
		t.Error("mended after a quit")
	}
	j, chrome := after(t, "bank:a", "bank"), &fake{}
	if err := j.Reconcile(t.Context(), "another profile", "second", chrome); err != nil || chrome.strip.Tabs != nil || j.Pending() {
		t.Errorf("in another profile: %v, %v", chrome.strip, err)
	}
}

func TestAFailedTakeBackFailsClosedAndIsTriedAgain(t *testing.T) {
	j, stuck := after(t, "bank:a", "bank"), errors.New("stuck")
	if err := j.Reconcile(t.Context(), "profile", "second", &fake{strip(100, "bank:a"), stuck}); !errors.Is(err, stuck) {
		t.Fatalf("got %v", err)
	}
	if got := restore(t, j, "second", "bank:a"); got != "bank" {
		t.Errorf("got %q", got)
	}
}

func TestTheNextAgentRestoresTakeBacksAndGivesNothingAway(t *testing.T) {
	path := after(t, "bank:a gift work:a", "bank gift:a work:a").path
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v, %v", info, err)
	}
	if got := restore(t, Open(path), "second", "gift"); got != "gift +bank" {
		t.Errorf("got %q", got)
	}
	for text, want := range map[string]string{
		`{"version":1,"profile":"profile","run":"x","changes":[{"tab":1,"owner":"","former":["a"],"addresses":["bank"]}],"twins":null}`: "bank",
		`{"version":1,"profile":"profile","changes":[{}]}`: "bank:a",
		`{"cut`: "bank:a",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := restore(t, Open(path), "second", "bank:a"); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestTheNextAgentBringsBackOnlyAMateThatChromeClosedInPlaceOfATakeBack(t *testing.T) {
	for restored, want := range map[string]string{
		"bank:a":             "bank +work:a",
		"bank:a work":        "bank work",
		"bank":               "bank",
		"work:a work:a bank": "work:a work:a bank",
	} {
		if got := restore(t, Open(after(t, "bank:a work:a", "bank work:a").path), "second", restored); got != want {
			t.Errorf("%s: got %q, want %q", restored, got, want)
		}
	}
}

func TestAChangeIsKeptUntilChromeHasHadTimeToSaveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, now := after(t, "bank:a", "bank"), strip(1, "bank")
		time.Sleep(keepFor / 2)
		j.Note(now, now)
		if time.Sleep(time.Hour); !j.Pending() {
			t.Error("forgotten while Chrome was frozen")
		}
		j.Note(now, now)
		if _, err := os.Stat(j.path); j.Pending() || err == nil {
			t.Error("the address is still on record")
		}
	})
}

func TestASessionsNewTabIsNotWritten(t *testing.T) {
	j, opened := after(t), strip(1, "work:a")
	opened.Tabs[0].Origin = model.Opened
	if j.Note(strip(1, "work"), opened); j.Pending() {
		t.Error("it is in the journal")
	}
}
