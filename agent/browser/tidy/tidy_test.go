package tidy

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

var (
	noon    = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	evening = noon.Add(2 * time.Hour)
	shop    = model.Group{Title: model.Title("shop"), Color: "yellow"}
)

func idle(string) bool { return false }

func tab(id int, url string, origin model.Origin) model.Tab {
	return model.Tab{ID: id, URL: url, Origin: origin, Group: shop}
}

func strip(tabs ...model.Tab) model.Strip { return model.Strip{Tabs: tabs} }

// leftovers lists the tabs that have been left for an hour by the evening.
func leftovers(l Ledger, s model.Strip) (ids []int) {
	tabs, _ := l.Leftovers(s, evening.Add(-time.Hour))
	for _, tab := range tabs {
		ids = append(ids, tab.ID)
	}
	return ids
}

func TestLeftovers(t *testing.T) {
	opened, given := tab(1, "a", model.Opened), tab(2, "b", model.Given)
	for name, c := range map[string]struct {
		before, now   model.Strip
		touched       map[string]time.Time
		used, visited map[int]time.Time
		busy          bool
		want          []int
	}{
		"long gone":                 {before: strip(opened, given), now: strip(opened, given), want: []int{1}},
		"back for other work":       {before: strip(opened), now: strip(opened), touched: map[string]time.Time{"shop": evening}, want: []int{1}},
		"worked in lately":          {before: strip(opened), now: strip(opened), used: map[int]time.Time{1: evening}},
		"worked in long ago":        {before: strip(opened), now: strip(opened), used: map[int]time.Time{1: noon}, want: []int{1}},
		"worked in on a long visit": {before: strip(opened), now: strip(opened), used: map[int]time.Time{1: noon}, touched: map[string]time.Time{"shop": evening}},
		"visited":                   {before: strip(opened), now: strip(tab(1, "c", model.Opened)), visited: map[int]time.Time{1: noon}},
		"visited, and restored":     {before: strip(opened), now: strip(tab(8, "a", "")), visited: map[int]time.Time{1: noon}},
		"busy":                      {before: strip(opened), now: strip(opened), busy: true},
		"never seen before":         {now: strip(opened)},
		"has a new tab":             {before: strip(opened), now: strip(opened, tab(3, "c", model.Opened)), want: []int{1}},
		"has a new twin":            {before: strip(opened), now: strip(opened, tab(3, "a", model.Opened)), want: []int{1}},
		"taken back":                {before: strip(opened), now: strip(model.Tab{ID: 1, URL: "a", Origin: model.Opened})},
		"restored":                  {before: strip(opened, given), now: strip(tab(8, "a", ""), tab(9, "b", "")), want: []int{8}},
		"restored, one on its way":  {before: strip(opened, given), now: strip(tab(8, "a", ""), model.Tab{ID: 9, URL: "a", Bound: "b", Group: shop}), want: []int{8}},
		"restored as twins":         {before: strip(opened, tab(2, "a", model.Given)), now: strip(tab(8, "a", ""), tab(9, "a", ""))},
	} {
		ledger := Ledger{}.Updated(c.before, nil, idle, noon).Using(c.used, c.visited).Updated(c.now, c.touched, func(string) bool { return c.busy }, evening)
		if got := leftovers(ledger, c.now); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestJobThatRunsOftenKeepsOnlyItsLatestTabs(t *testing.T) {
	var (
		ledger Ledger
		now    model.Strip
	)
	for run := range 24 {
		start := noon.Add(time.Duration(run) * 5 * time.Minute)
		now.Tabs = append(now.Tabs, tab(run+1, "compose", model.Opened))
		ledger = ledger.Updated(now, nil, func(string) bool { return true }, start)
		ledger = ledger.Updated(now, map[string]time.Time{"shop": start.Add(time.Minute)}, idle, start.Add(2*time.Minute))
	}
	if got, want := leftovers(ledger, now), []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRestartOfChrome(t *testing.T) {
	opened, restored := tab(1, "a", model.Opened), tab(8, "a", "")
	for name, c := range map[string]struct {
		strips []model.Strip
		gap    time.Duration
		want   []int
	}{
		"tabs come back late":          {[]model.Strip{strip(opened), strip(), strip(restored)}, time.Second, []int{8}},
		"at the address before":        {[]model.Strip{strip(opened), strip(tab(1, "b", model.Opened)), strip(restored)}, time.Second, []int{8}},
		"closed long before":           {[]model.Strip{strip(opened), strip(), strip(), strip(restored)}, linger, nil},
		"taken back before":            {[]model.Strip{strip(opened), strip(model.Tab{ID: 1, URL: "a"}), strip(restored)}, time.Second, nil},
		"a given twin of a closed one": {[]model.Strip{strip(opened), strip(tab(2, "a", model.Given)), strip(), strip(restored)}, time.Second, nil},
	} {
		var ledger Ledger
		for i, strip := range c.strips {
			ledger = ledger.Updated(strip, nil, idle, noon.Add(time.Duration(i)*c.gap))
		}
		if got := leftovers(ledger, strip(restored)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestIDsThatACrashGivesToOtherTabs(t *testing.T) {
	before := Ledger{}.InRun("first").Updated(strip(tab(1, "litter", model.Opened), tab(2, "draft", model.Opened)), nil, idle, noon)
	before = before.Using(nil, map[int]time.Time{2: noon})
	for name, c := range map[string]struct {
		now  model.Strip
		want []int
	}{
		"the draft has the litter's": {strip(tab(1, "draft", ""), tab(2, "litter", "")), []int{2}},
		"the person's has it":        {strip(model.Tab{ID: 1, URL: "mine"}, tab(3, "litter", "")), []int{3}},
	} {
		ledger := before.InRun("second").Updated(c.now, nil, idle, noon)
		if got := leftovers(ledger, c.now); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlyTheSessionsOwnBackgroundTabsGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, restored model.Strip
		for id := range rapid.IntRange(0, 8).Draw(t, "tabs") {
			tab := model.Tab{
				ID:     id,
				URL:    rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "url"),
				Active: rapid.Bool().Draw(t, "active"),
				Origin: rapid.SampledFrom([]model.Origin{model.Opened, model.Given, ""}).Draw(t, "origin"),
				Group:  rapid.SampledFrom([]model.Group{shop, {Title: "Claude", Color: "yellow"}, {Title: "Claude", Color: "red"}, {}}).Draw(t, "group"),
			}
			before.Tabs = append(before.Tabs, tab)
			tab.Origin = "" // Chrome forgets it when it restarts.
			restored.Tabs = append(restored.Tabs, tab)
		}
		ledger := Ledger{}.Updated(before, nil, idle, noon)
		for _, now := range []model.Strip{before, restored, restored} {
			ledger = ledger.Updated(now, nil, idle, evening)
			for _, id := range leftovers(ledger, now) {
				if tab := before.Tabs[id]; tab.Origin != model.Opened || tab.Active || tab.Session() == "" {
					t.Fatalf("would close %+v", tab)
				}
			}
		}
	})
}

func TestLedgerWithNoTimesForTabs(t *testing.T) {
	var ledger Ledger
	err := config.ReadJSON("testdata/sessions-v1.json", &ledger)
	now := strip(tab(1, "https://example.com/", ""), tab(2, "https://example.org/", ""))
	for _, ledger := range []Ledger{ledger, ledger.Updated(now, nil, idle, evening)} {
		if got := leftovers(ledger, now); !slices.Equal(got, []int{1}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
