package gate0

import (
	"slices"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func (f finding) concludes(v *proof.Verdict) {
	v.Pass, v.Reason, v.Message = f.reason == proof.OK, f.reason, f.message
	v.Recovered = v.Pass && slices.ContainsFunc(v.Attempts, func(a proof.Attempt) bool { return a.Activated != 0 })
}

func describe(strip model.Strip, tab model.Tab) *proof.Tab {
	windows := map[int]bool{}
	for _, other := range strip.Tabs {
		windows[other.Window] = true
		if other.Window == tab.Window {
			break
		}
	}
	return &proof.Tab{
		ID:       tab.ID,
		Window:   len(windows),
		Position: tab.Index + 1,
		Title:    safeTitle(tab.Title),
		URL:      safeAddress(tab.URL),
		Group:    safeTitle(tab.Group.Title),
	}
}
