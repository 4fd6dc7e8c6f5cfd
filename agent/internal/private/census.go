package private

import (
	"cmp"
	"path/filepath"
	"sync"

	"tabwarden/chrome/cdp"
)

// Download is a finished download.
type Download struct{ GUID, Path string }

// census follows a private Chrome's targets and downloads.
type census struct {
	folder     string // for the downloads that no client has a folder for
	changed    func()
	downloaded func(Download)

	mu      sync.Mutex
	targets map[string]cdp.Target
}

func newCensus(folder string, changed func(), downloaded func(Download)) *census {
	return &census{folder: folder, changed: changed, downloaded: downloaded, targets: map[string]cdp.Target{}}
}

func (c *census) note(m cdp.Message) {
	event := cdp.Params[struct {
		TargetID              string
		TargetInfo            cdp.Target
		GUID, State, FilePath string
	}](m)
	id := cmp.Or(event.TargetID, event.TargetInfo.ID)
	c.mu.Lock()
	before := c.targets[id]
	switch m.Method {
	case "Target.targetCreated", "Target.targetInfoChanged":
		c.targets[id] = event.TargetInfo
	case "Target.targetDestroyed":
		delete(c.targets, id)
	}
	counts := isTab(before) != isTab(c.targets[id])
	c.mu.Unlock()
	if counts {
		c.changed()
	}
	if event.State == "completed" && filepath.Dir(event.FilePath) == c.folder {
		c.downloaded(Download{GUID: event.GUID, Path: event.FilePath})
	}
}

func isTab(t cdp.Target) bool { return t.Type == "page" && t.Subtype == "" }

func (c *census) contextOf(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.targets[id].Context
}

func (c *census) countTabs() (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, target := range c.targets {
		if isTab(target) {
			count++
		}
	}
	return count
}
