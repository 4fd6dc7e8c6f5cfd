package gate0

import (
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/model/proof"
)

// The most characters that a verdict keeps of one piece of text.
const (
	maxTitle = 200
	maxText  = 500
)

// safeText makes a label or an error's text plain, and takes the secrets out of any address in it.
func safeText(text string) string { return plain.Line(plain.Text(text), maxText) }

func safeAddress(url string) string { return plain.Line(plain.Address(url), maxText) }

func safeTitle(title string) string { return plain.Line(plain.Title(title), maxTitle) }

// locate says only where a tab is.
func locate(strip model.Strip, tab model.Tab) *proof.Tab {
	windows := map[int]bool{}
	for _, other := range strip.Tabs {
		windows[other.Window] = true
		if other.Window == tab.Window {
			break
		}
	}
	return &proof.Tab{ID: tab.ID, Window: len(windows), Position: tab.Index + 1}
}

// describe is what a verdict may say of a tab. The worker reads it, so of the person's tab that is
// only where it is.
func (t target) describe(strip model.Strip, tab model.Tab) *proof.Tab {
	described := locate(strip, tab)
	if tab.Session() != "" || t.owns(tab) {
		described.Title, described.URL, described.Group = safeTitle(tab.Title), safeAddress(tab.URL), safeTitle(tab.Group.Title)
	}
	return described
}
