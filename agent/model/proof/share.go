package proof

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tabwarden/agent/model"
)

// Shareable is the verdict with nothing of the person's tabs but their places.
func (v Verdict) Shareable() Verdict {
	hide := func(tab *Tab) *Tab {
		if tab == nil || (model.Group{Title: tab.Group, Color: "yellow"}).Session() != "" {
			return tab
		}
		v.Message = strings.ReplaceAll(v.Message, fmt.Sprintf(inGroup, tab.Group), "")
		for _, text := range []string{tab.URL, tab.Title} {
			v.Message = strings.ReplaceAll(v.Message, strconv.Quote(text), `"…"`)
		}
		return &Tab{ID: tab.ID, Window: tab.Window, Position: tab.Position}
	}
	v.Attempts = slices.Clone(v.Attempts)
	for i := range v.Attempts {
		v.Attempts[i].Tab = hide(v.Attempts[i].Tab)
	}
	v.Tab = hide(v.Tab)
	return v
}
