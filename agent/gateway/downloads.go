package gateway

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/otiai10/copy"

	"tabwarden/chrome/cdp"
)

// downloads is what a client wants done with its tabs' downloads. Chrome has one such setting for
// the whole profile, so it stays at its default, and each finished file is moved.
type downloads struct {
	behavior string
	folder   string
	events   bool
	names    map[string]string // the suggested name of each download under way, by guid
}

func (c *client) routeDownloads(r *request) error {
	var (
		behavior, folder string
		events           bool
	)
	if _, err := r.read(cdp.Object{"behavior": &behavior, "downloadPath": &folder, "eventsEnabled": &events}); err != nil {
		return err
	}
	if (behavior == "allow" || behavior == "allowAndName") && !filepath.IsAbs(folder) {
		return c.refusal(r, "downloadPath must be an absolute path")
	}
	c.mu.Lock()
	c.downloads.behavior, c.downloads.folder, c.downloads.events = behavior, folder, events
	c.mu.Unlock()
	on := r.session
	if r.on.tab != 0 {
		on = "" // Only a browser session is told where a file went.
	}
	return c.chrome.Call(c.ctx, on, "Browser.setDownloadBehavior", cdp.Object{"behavior": "default", "eventsEnabled": true}, nil)
}

func (c *client) cancelDownload(r *request) error {
	var guid string
	if _, err := r.read(cdp.Object{"guid": &guid}); err != nil {
		return err
	}
	c.mu.Lock()
	_, ours := c.downloads.names[guid]
	c.mu.Unlock()
	if !ours {
		return &cdp.Error{Code: codeBadParams, Message: "No download item found for the given GUID"}
	}
	return c.forward(r)
}

// downloadBegan says whether a download is the session's. Chrome tells the tab's own DevTools
// session first, which is how one from an inner frame is recognised.
func (c *client) downloadBegan(v view, on *attachment, m cdp.Message) bool {
	event := cdp.Params[struct{ GUID, FrameID, SuggestedFilename string }](m)
	c.mu.Lock()
	d := c.downloads
	_, ours := d.names[event.GUID]
	ours = ours || c.owns(v, on.tab) || c.tabOfPage(v, event.FrameID) != 0
	if ours && d.behavior != "" {
		d.names[event.GUID] = event.SuggestedFilename
	}
	c.mu.Unlock()
	if ours && d.behavior == "deny" {
		c.chrome.Send("", "Browser.cancelDownload", cdp.Object{"guid": event.GUID})
	}
	return ours && (on.tab != 0 || d.events)
}

func (c *client) downloadProgressed(on *attachment, m cdp.Message) bool {
	if on.tab != 0 {
		return true
	}
	event := cdp.Params[struct{ GUID, State, FilePath string }](m)
	c.mu.Lock()
	d := c.downloads
	name, ours := d.names[event.GUID]
	if event.State != "inProgress" {
		delete(d.names, event.GUID)
	}
	c.mu.Unlock()
	if !ours || event.State != "completed" || d.behavior != "allow" && d.behavior != "allowAndName" {
		return ours && d.events
	}
	if d.behavior == "allowAndName" {
		name = event.GUID
	}
	params, to := cdp.Params[fields](m), filepath.Join(d.folder, filepath.Base(cmp.Or(name, event.GUID)))
	if err := c.gateway.moves.deliver(event.GUID, event.FilePath, to); err != nil {
		slog.Warn("a download stays where Chrome put it", "session", c.session, "error", err)
		params["state"] = encode("canceled")
	} else {
		params["filePath"] = encode(to)
	}
	if d.events {
		c.emit(on.id, m.Method, params)
	}
	return false
}

// moves remembers for a while where downloads went, because each client of a session wants the file.
type moves struct {
	recent sync.Map // of *move, by guid
}

type move struct {
	sync.Mutex
	to string
}

func (ms *moves) deliver(guid, from, to string) error {
	entry, _ := ms.recent.LoadOrStore(guid, &move{})
	time.AfterFunc(time.Minute, func() { ms.recent.Delete(guid) })
	m := entry.(*move)
	m.Lock()
	defer m.Unlock()
	switch {
	case m.to == to || from == to:
		return nil
	case m.to != "":
		return copy.Copy(m.to, to)
	}
	if err := os.Rename(from, to); err != nil { // The folder may be new, or on another disk.
		if err := copy.Copy(from, to); err != nil {
			return err
		}
		_ = os.Remove(from)
	}
	m.to = to
	return nil
}
