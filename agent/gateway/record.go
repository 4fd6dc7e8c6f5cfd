package gateway

import (
	"context"
	"sync"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// NoteVisit records that a session's tab is at an address, and says whether it has. A private tab's id is 0.
// A tab also has the address of a page that it was kept from, or is waiting for, which is no visit.
func (g *Gateway) NoteVisit(session string, tab int, address string) bool {
	if address == "" || address == "about:blank" || web.IsNewTab(address) || g.isGate(address) {
		return true
	}
	if g.rules.Get().SitesOf(session).Page(address).Access != access.Open || g.checkAddress(session, address) != nil {
		return false
	}
	event := activity.Visited(session, tab, address)
	event.Private = tab == 0
	g.record(event)
	return true
}

// claimWindow is how long a client has to move a finished download, and so record it with its new path.
const claimWindow = time.Second

// downloadWatch records the sessions' downloads that no client sees to.
type downloadWatch struct {
	gateway  *Gateway
	index    *targets.Index
	underWay sync.Map // the event of each but for its path, by guid
}

func (g *Gateway) watchDownloads(chrome *cdp.Conn, index *targets.Index) *link.Link {
	w := &downloadWatch{gateway: g, index: index}
	return &link.Link{
		Name: "recording downloads", Chrome: chrome, OnEvent: w.hear, OnLoss: w.underWay.Clear,
		Prepare: func(ctx context.Context, conn *cdp.Conn) error {
			return conn.Call(ctx, "", "Browser.setDownloadBehavior", reportDownloads, nil)
		},
	}
}

func (w *downloadWatch) hear(_ *cdp.Conn, m cdp.Message) {
	event := cdp.Params[struct{ GUID, FrameID, URL, SuggestedFilename, State, FilePath string }](m)
	switch v := w.index.View.Get(); {
	case m.Method == "Browser.downloadWillBegin":
		if session := v.Owner(v.PlaceOf(event.FrameID)); session != "" {
			w.underWay.Store(event.GUID, activity.Downloaded(session, "", event.URL, event.SuggestedFilename))
		}
	case m.Method == "Browser.downloadProgress" && event.State != "inProgress":
		if line, ours := w.underWay.LoadAndDelete(event.GUID); ours && event.State == "completed" {
			time.AfterFunc(claimWindow, func() { w.finish(line.(activity.Event), event.GUID, event.FilePath) })
		}
	}
}

func (w *downloadWatch) finish(line activity.Event, guid, path string) {
	line.Path = path
	if !w.gateway.Mover.Knows(guid) {
		w.gateway.record(line)
	}
}
