package gateway

import (
	"cmp"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/mover"
	"tabwarden/chrome/cdp"
)

// maxEnded is how many finished downloads are remembered for each client.
const maxEnded = 1000

// downloads carries out what a client wants done with its tabs' downloads. Chrome has one such
// setting for the whole profile, so it stays at its default, and each finished file is moved.
type downloads struct {
	c *client

	mu       sync.Mutex
	wish     downloadWish
	underWay map[string]download // by guid
	ended    []string
}

type download struct{ url, name string }

type downloadWish struct {
	behavior string // "" until the client has named one
	folder   string
	events   bool
}

func (w downloadWish) moves() bool { return w.behavior == "allow" || w.behavior == "allowAndName" }

func newDownloads(c *client) *downloads { return &downloads{c: c, underWay: map[string]download{}} }

var reportDownloads = cdp.Object{"behavior": "default", "eventsEnabled": true}

// start hears of downloads from the first, if the session has a folder for them.
func (d *downloads) start() {
	if d.c.gateway.downloadFolder(d.c.session) != "" {
		d.c.chrome.Send("", "Browser.setDownloadBehavior", reportDownloads)
	}
}

func routeDownloads(r *request) (any, error) {
	var (
		wish   downloadWish
		within string
	)
	if _, err := r.read(cdp.Object{"browserContextId": &within, "behavior": &wish.behavior, "downloadPath": &wish.folder, "eventsEnabled": &wish.events}); err != nil {
		return nil, err
	}
	if within != "" && within != r.view.Extension.BrowserContext() {
		return nil, errNoContext(within)
	}
	if wish.moves() && !filepath.IsAbs(wish.folder) {
		return nil, r.refusal("downloadPath must be an absolute path")
	}
	d := r.c.downloads
	d.mu.Lock()
	d.wish = wish
	d.mu.Unlock()
	on := r.session
	if r.on.place.Kind != targets.Browser {
		on = "" // Only a browser session is told where a file went.
	}
	return nil, r.c.chrome.Call(r.c.ctx, on, "Browser.setDownloadBehavior", reportDownloads, nil)
}

func cancelDownload(r *request) (any, error) {
	var guid string
	if _, err := r.read(cdp.Object{"guid": &guid}); err != nil {
		return nil, err
	}
	d := r.c.downloads
	d.mu.Lock()
	_, underWay := d.underWay[guid]
	ended := slices.Contains(d.ended, guid)
	d.mu.Unlock()
	switch {
	case ended:
		return nil, nil
	case !underWay:
		return nil, &cdp.Error{Code: codeBadParams, Message: "No download item found for the given GUID"}
	}
	return inProfile(r)
}

// began says whether the client is to hear of a download. Chrome tells the tab's own DevTools session
// first, which is how one from an inner frame is recognised. A popup that only downloads may have
// left the strip by now.
func (d *downloads) began(v targets.View, on *attachment, m cdp.Message) bool {
	c, event := d.c, cdp.Params[struct{ GUID, FrameID, URL, SuggestedFilename string }](m)
	ours := v.Owner(on.place) == c.session || v.Owner(v.PlaceOf(event.FrameID)) == c.session || c.heldOpener(v, event.FrameID) != ""
	followed := d.c.gateway.downloadFolder(d.c.session) != ""
	d.mu.Lock()
	wish := d.wish
	if _, known := d.underWay[event.GUID]; known {
		ours = true
	} else if ours && (followed || wish.behavior != "") {
		d.underWay[event.GUID] = download{event.URL, event.SuggestedFilename}
	}
	d.mu.Unlock()
	if ours && wish.behavior == "deny" {
		c.chrome.Send("", "Browser.cancelDownload", cdp.Object{"guid": event.GUID})
	}
	return ours && (on.place.Kind != targets.Browser || wish.events)
}

func (d *downloads) progressed(on *attachment, m cdp.Message) bool {
	if on.place.Kind != targets.Browser {
		return true
	}
	event := cdp.Params[struct{ GUID, State, FilePath string }](m)
	d.mu.Lock()
	wish := d.wish
	file, ours := d.underWay[event.GUID]
	if ours && event.State != "inProgress" {
		delete(d.underWay, event.GUID)
		d.ended = append(d.ended[max(0, len(d.ended)-maxEnded+1):], event.GUID)
	}
	d.mu.Unlock()
	if !ours || event.State != "completed" {
		return ours && wish.events
	}
	name := file.name
	if wish.behavior == "allowAndName" {
		name = event.GUID
	}
	order, name := mover.Order{GUID: event.GUID, From: event.FilePath, To: event.FilePath}, filepath.Base(cmp.Or(name, event.GUID))
	if wish.moves() {
		order.To = filepath.Join(wish.folder, name)
	} else if folder := d.c.gateway.downloadFolder(d.c.session); folder != "" {
		order.To = filepath.Join(folder, name)
	}
	params := cdp.Params[fields](m)
	d.c.tasks.Go(func() {
		d.deliver(file, order, params)
		if wish.events {
			d.c.emit(on.id, m.Method, params)
		}
	})
	return false
}

// deliver moves a finished download, and puts the outcome in the parameters of its last event.
func (d *downloads) deliver(file download, order mover.Order, params fields) {
	g := d.c.gateway
	path, first, err := g.Mover.Move(d.c.ctx, order)
	params["filePath"] = encode(path)
	if err != nil {
		slog.Warn("a download stays where Chrome put it", "session", d.c.session, "error", err)
		params["state"] = encode("canceled")
	}
	if first {
		g.record(activity.Downloaded(d.c.session, path, file.url, file.name))
	}
}
