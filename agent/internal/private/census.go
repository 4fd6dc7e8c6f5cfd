package private

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"tabwarden/chrome/cdp"
)

// Tab is a page of a private Chrome.
type Tab struct{ Target, Title, URL string }

// Download is a finished download.
type Download struct{ GUID, Path string }

// census follows a private Chrome's targets and downloads.
type census struct {
	folder     string // for the downloads that no client has a folder for
	changed    func()
	downloaded func(Download)

	mu      sync.Mutex
	targets map[string]target
	born    int
}

type target struct {
	cdp.Target
	Title string
	order int
}

func newCensus(folder string, changed func(), downloaded func(Download)) *census {
	return &census{folder: folder, changed: changed, downloaded: downloaded, targets: map[string]target{}}
}

func (c *census) note(m cdp.Message) {
	event := cdp.Params[struct {
		TargetID              string
		TargetInfo            target
		GUID, State, FilePath string
	}](m)
	id := cmp.Or(event.TargetID, event.TargetInfo.ID)
	c.mu.Lock()
	before := c.targets[id]
	switch m.Method {
	case "Target.targetCreated", "Target.targetInfoChanged":
		c.born++
		event.TargetInfo.order = cmp.Or(before.order, c.born)
		c.targets[id] = event.TargetInfo
	case "Target.targetDestroyed":
		delete(c.targets, id)
	}
	counts := before.isTab() != c.targets[id].isTab()
	c.mu.Unlock()
	if counts {
		c.changed()
	}
	if event.State == "completed" && filepath.Dir(event.FilePath) == c.folder {
		c.downloaded(Download{GUID: event.GUID, Path: event.FilePath})
	}
}

func (t target) isTab() bool { return t.Type == "page" && t.Subtype == "" }

func (c *census) contextOf(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.targets[id].Context
}

// tabs lists the pages, oldest first.
func (c *census) tabs() (tabs []Tab) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range slices.SortedFunc(maps.Values(c.targets), func(a, b target) int { return a.order - b.order }) {
		if t.isTab() {
			tabs = append(tabs, Tab{Target: t.ID, Title: t.Title, URL: t.URL})
		}
	}
	return tabs
}
