package server

import (
	"slices"
	"testing"

	"tabwarden/agent/browser"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

func TestSummarise(t *testing.T) {
	seen := browser.Snapshot{Strip: mixedStrip, State: config.State{Paused: []string{"away", "bank"}}}
	got := summarise(seen, map[string]model.Session{"shop": {Clients: 2}, "new": {Clients: 1}})
	want := []model.Session{{Name: "away", Paused: true}, {Name: "bank", Tabs: 1, Paused: true}, {Name: "new", Clients: 1}, {Name: "shop", Tabs: 2, Clients: 2}}
	if !slices.Equal(got.Sessions, want) || got.Tabs != (model.TabCounts{Owned: 3, Yours: 1}) || got.Paused {
		t.Errorf("got %+v", got)
	}
	seen.State.PausedAll = true
	if got := summarise(seen, nil); !got.Paused || slices.ContainsFunc(got.Sessions, func(s model.Session) bool { return !s.Paused }) {
		t.Errorf("with all paused: got %+v", got)
	}
	if got := summarise(browser.Snapshot{}, nil); got.Ready || got.Chrome.State != "starting" || got.Extension.State != "unknown" {
		t.Errorf("before the first check: got %+v", got)
	}
}

func TestTheTenthChatOfAFolderIsListedAfterTheSecond(t *testing.T) {
	got := summarise(browser.Snapshot{}, map[string]model.Session{"shop-10": {}, "shop": {}, "shop-2": {}})
	if want := []model.Session{{Name: "shop"}, {Name: "shop-2"}, {Name: "shop-10"}}; !slices.Equal(got.Sessions, want) {
		t.Errorf("got %+v", got.Sessions)
	}
}
