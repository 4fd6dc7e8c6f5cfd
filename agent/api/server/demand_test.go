package server

import (
	"testing"

	"tabwarden/agent/browser"
	"tabwarden/agent/model"
)

func TestAProfileIsUnusedOnlyWithNothingToLose(t *testing.T) {
	const empty = "chrome://new-tab-page-third-party/"
	for tab, want := range map[model.Tab]bool{
		{URL: empty}: true, {URL: "chrome://newtab/"}: true, {URL: "about:blank"}: true,
		{URL: empty, Watched: true}: false, {URL: "https://mail.example/"}: false, {URL: "chrome://settings/"}: false,
		{URL: "about:blank", Group: model.Group{Title: "Claude", Color: "yellow"}}: false,
	} {
		seen := browser.Snapshot{Ready: true, Strip: model.Strip{Tabs: []model.Tab{tab}}}
		if unused(seen, nil) != want || unused(seen, map[string]int{"job": 1}) {
			t.Errorf("%+v: want %t with no client, and false with one", tab, want)
		}
	}
}
