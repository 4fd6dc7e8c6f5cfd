package private

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"

	"tabwarden/agent/model/plain"
	"tabwarden/chrome/cdp"
)

// Download is a finished download.
type Download struct {
	GUID, Path string
	URL, Name  string // that it came from, and that its site gave it
	Placed     bool   // in a folder that a client named. Any other goes with its Chrome.
}

// maxFinished is how many downloads are remembered, since each client that listens is told of each.
const maxFinished = 100

// census follows a private Chrome's targets and downloads.
type census struct {
	folder     string // for the downloads that no client has a folder for
	changed    func()
	downloaded func(Download)
	visited    func(address string) (taken bool)

	mu      sync.Mutex
	targets map[string]cdp.Target

	noting   sync.Mutex        // puts the events of several readers in order, and guards the rest
	told     map[string]string // the last address that was taken, for each tab
	finished []string
	begun    []Download
}

// Note takes in an event. Only those who ask hear of a download in a browser context, so they must pass it on.
func (c *census) Note(m cdp.Message) {
	c.noting.Lock()
	defer c.noting.Unlock()
	c.note(m)
}

func (c *census) note(m cdp.Message) {
	event := cdp.Params[struct {
		TargetID               string
		TargetInfo             cdp.Target
		GUID, State, FilePath  string
		URL, SuggestedFilename string
	}](m)
	id := cmp.Or(event.TargetID, event.TargetInfo.ID)
	c.mu.Lock()
	before := c.targets[id]
	switch m.Method {
	case "Target.targetCreated", "Target.targetInfoChanged":
		c.targets[id] = event.TargetInfo
	case "Target.targetDestroyed":
		delete(c.targets, id)
		delete(c.told, id)
	}
	counts := isTab(before) != isTab(c.targets[id])
	c.mu.Unlock()
	if counts {
		c.changed()
	}
	if now := event.TargetInfo; isTab(now) && plain.Address(now.URL) != c.told[id] && c.visited(now.URL) {
		c.told[id] = plain.Address(now.URL)
	}
	if m.Method == "Browser.downloadWillBegin" {
		c.begun = append(c.begun[max(0, len(c.begun)-maxFinished+1):], Download{GUID: event.GUID, URL: event.URL, Name: event.SuggestedFilename})
	}
	if event.State == "completed" && !slices.Contains(c.finished, event.GUID) {
		c.finished = append(c.finished[max(0, len(c.finished)-maxFinished+1):], event.GUID)
		download := Download{GUID: event.GUID, Path: event.FilePath, Placed: filepath.Dir(event.FilePath) != c.folder}
		if at := slices.IndexFunc(c.begun, func(d Download) bool { return d.GUID == event.GUID }); at >= 0 {
			download.URL, download.Name = c.begun[at].URL, c.begun[at].Name
		}
		c.downloaded(download)
	}
}

func isTab(t cdp.Target) bool { return t.Type == "page" && t.Subtype == "" }

// ContextOf names the browser context that a target is in, or returns "".
func (c *census) ContextOf(id string) string {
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
