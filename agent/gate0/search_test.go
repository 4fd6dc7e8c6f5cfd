package gate0

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

var (
	diary   = model.Tab{Title: "Diary"}
	newTab  = model.Tab{Title: "New Tab", Group: claude}
	stray   = model.Tab{Title: "Profile • Threads"}
	grouped = model.Tab{Title: "Profile • Threads", Group: claude}
	threads = Request{Title: "Threads"}
)

func TestSearchPassesOverAStrayToTheGroupedTab(t *testing.T) {
	browser := browserWith([]model.Tab{diary, diary, stray, newTab, grouped})
	v := expect(t.Context(), t, proof.OK, browser, threads)
	same(t, "line", v.String(), `pass: activated tab 5 of window 1, in group "Claude"`)
	same(t, "activated", browser.activated, []int{5})
	same(t, "recovered", v.Recovered, true)
	same(t, "attempts", v.Attempts, []proof.Attempt{
		{Reason: proof.FrontTabNotOwned, Tab: &proof.Tab{ID: 1, Window: 1, Position: 1}},
		{Activated: 5, Reason: proof.OK, Tab: &proof.Tab{ID: 5, Window: 1, Position: 5, Title: grouped.Title, Group: "Claude"}},
	})
}

func TestNextCandidate(t *testing.T) {
	want, err := threads.target()
	if err != nil {
		t.Fatal(err)
	}
	strip := browserWith([]model.Tab{grouped, newTab, grouped}).facts.Strip
	s := search{want: want, facts: Facts{Strip: strip}, tried: strip.Tabs[:1:1]}
	third, _ := s.next()
	same(t, "with the first tried", third.ID, 3)
	s.tried = append(s.tried, third)
	_, more := s.next()
	same(t, "more, with all tried", more, false)
}

func TestSearchGoesOnAfterACandidateFails(t *testing.T) {
	browser := browserWith([]model.Tab{diary, grouped}, []model.Tab{newTab, grouped})
	browser.ungroupOnActivation(2)
	v := expect(t.Context(), t, proof.OK, browser, threads)
	same(t, "line", v.String(), `pass: activated tab 2 of window 2, in group "Claude"`)
	same(t, "activated", browser.activated, []int{2, 4})
}

func TestSearchGoesOnAfterACandidateCloses(t *testing.T) {
	browser := browserWith([]model.Tab{diary, grouped, grouped})
	browser.onActivate = func(_ context.Context, id int) error {
		if id == 2 {
			browser.facts.Strip.Tabs = slices.Delete(browser.facts.Strip.Tabs, 1, 2)
		}
		return nil
	}
	v := expect(t.Context(), t, proof.OK, browser, threads)
	same(t, "the first activation's error", v.Attempts[1].Error, "no such tab")
	same(t, "the tab judged", v.Tab.ID, 3)
}

func TestSearchTouchesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		req  Request
		want proof.Reason
	}{
		"with no tab named":     {Request{}, proof.FrontTabNotOwned},
		"with --no-recover":     {Request{Title: "Threads", NoRecover: true}, proof.FrontTabNotOwned},
		"with no match":         {Request{Title: "Bank"}, proof.NoOwnedMatch},
		"with an unowned match": {Request{Tab: 2}, proof.NoOwnedMatch},
		"with another's match":  {Request{Title: "Threads", Session: "research"}, proof.NoOwnedMatch},
	} {
		t.Run(name, func(t *testing.T) {
			browser := browserWith([]model.Tab{diary, stray, grouped})
			expect(t.Context(), t, c.want, browser, c.req)
			same(t, "activated", browser.activated, nil)
		})
	}
}

func TestFailedRestoreIsReported(t *testing.T) {
	browser := browserWith([]model.Tab{diary, grouped})
	browser.endErr = errors.New("a tab is being dragged")
	browser.ungroupOnActivation(2)
	v := expect(t.Context(), t, proof.NoOwnedMatch, browser, threads)
	if !strings.HasSuffix(v.Message, "could not be put back as they were: a tab is being dragged") {
		t.Errorf("the message is %q", v.Message)
	}
}

// The property test has its own lists, so that it does not ask the code under test who owns what.
var (
	claudeGroups = []model.Group{claude, research, {Title: "⌛Claude", Color: "orange"}}
	otherGroups  = []model.Group{{}, {Title: "Claudette", Color: "yellow"}, {Title: "Notes on Claude"}}
)

func drawBrowser(t *rapid.T) *fakeBrowser {
	tab := rapid.Custom(func(t *rapid.T) model.Tab {
		return model.Tab{
			Title: rapid.SampledFrom([]string{"Threads", "Diary", "New Tab"}).Draw(t, "title"),
			URL:   rapid.SampledFrom([]string{"https://a.test/", "https://b.test/"}).Draw(t, "url"),
			Group: rapid.SampledFrom(slices.Concat(claudeGroups, otherGroups)).Draw(t, "group"),
		}
	})
	browser := browserWith(rapid.SliceOfN(rapid.SliceOfN(tab, 1, 8), 1, 4).Draw(t, "windows")...)
	for _, id := range rapid.SliceOfN(rapid.IntRange(1, len(browser.facts.Strip.Tabs)), 0, 5).Draw(t, "clicks") {
		if err := browser.Activate(t.Context(), id); err != nil {
			t.Fatal(err)
		}
	}
	browser.activated = nil
	return browser
}

// A failure prints the seed that repeats it with -rapid.seed.
func TestSearchProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		browser := drawBrowser(t)
		tabs := browser.snapshot().Strip.Tabs
		front, _ := browser.facts.Strip.Front()
		anyTab := rapid.IntRange(1, len(tabs))
		req := rapid.SampledFrom([]Request{threads, {URL: "https://a.test/"}, {Title: "Threads", URL: "https://a.test/"}, {Tab: anyTab.Draw(t, "tab")}}).Draw(t, "request")
		req.Session = rapid.SampledFrom([]string{"", "research"}).Draw(t, "session")
		takenBack := slices.DeleteFunc(rapid.SliceOf(anyTab).Draw(t, "taken back"), func(id int) bool { return id == front.ID })
		browser.ungroupOnActivation(takenBack...)
		good := func(tab model.Tab) bool {
			return slices.Contains(claudeGroups, tab.Group) && (req.Session == "" || tab.Group == research) &&
				(req.Title == "" || req.Title == tab.Title) && (req.URL == "" || req.URL == tab.URL) && (req.Tab == 0 || req.Tab == tab.ID)
		}

		v := Run(t.Context(), browser, &fakeRecord{}, req)

		exists := slices.ContainsFunc(tabs, func(tab model.Tab) bool { return good(tab) && !slices.Contains(takenBack, tab.ID) })
		now, _ := browser.facts.Strip.Front()
		switch {
		case v.Pass != exists:
			t.Fatalf("%q, but whether an owned match exists is %v", v, exists)
		case v.Pass && (!good(now) || now.ID != v.Tab.ID):
			t.Fatalf("passed with %+v in front", now)
		case !v.Pass && (v.Reason != proof.NoOwnedMatch || !browser.undone()):
			t.Fatalf("%q, after the calls %v", v, browser.calls)
		}
		tried := browser.activated[:len(v.Attempts)-1]
		for i, id := range tried {
			if !good(tabs[id-1]) || slices.Contains(tried[:i], id) {
				t.Fatalf("tab %d should not have come forward in %v", id, tried)
			}
		}
	})
}
