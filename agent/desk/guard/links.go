package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	openTimeout  = 3 * time.Second // for a page to open a link, and for its request to start
	setUpTimeout = 15 * time.Second
)

// prepareLink readies Chrome for a link or form that a frame is about to open behind, as world/links.js
// describes. That needs no user gesture, so the popup blocker must look away. If anything fails, the
// frame is told nothing, and leaves the click to Chrome.
func (g *Guard) prepareLink(ctx context.Context, f frame, a aim) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	t := f.tab
	by, prefix := g.host.Detour(t.asSeen().Session(), a.Origin)
	if a.Form && (by != "" || f.limitsForms(ctx)) {
		return
	}
	// Chrome would send the request even while the new tab is held, before a client has set that up.
	var browser struct{ SessionID string }
	if err := t.conn.Call(context.WithoutCancel(ctx), "", "Target.attachToBrowserTarget", nil, &browser); err != nil {
		logFailure("holding a link's request", err)
		return
	}
	o := g.openings.begin(t.page, browser.SessionID)
	patterns := []cdp.Object{{"urlPattern": cmp.Or(by, a.Origin) + "/*", "resourceType": "Document"}}
	err := t.conn.Call(ctx, o.session, "Fetch.enable", cdp.Object{"patterns": patterns}, nil)
	logFailure("holding a link's request", err)
	if allowed := g.order("allowPopups", t.id); allowed && err == nil {
		_, _ = ask[any](ctx, f, "expectLink", a.Origin, prefix) // It logs a failure.
	}
	if a.Form { // It may yet come by a gesture.
		g.keyboard.expectTheft()
	}
	go g.seeLinkThrough(f, o)
}

// limitsForms says whether a frame's content policy may have a say in where forms go. Chrome does not
// ask it about one that opens behind.
func (f frame) limitsForms(ctx context.Context) bool {
	var reply struct {
		Status struct {
			CSP []struct{ EffectiveDirectives string }
		}
	}
	limits := f.call(ctx, "Network.getSecurityIsolationStatus", cdp.Object{"frameId": f.id}, &reply) != nil
	for _, policy := range reply.Status.CSP {
		limits = limits || strings.Contains(strings.ToLower(policy.EffectiveDirectives), "form-action")
	}
	return limits
}

// seeLinkThrough lets a link's request go once its tab has been set up. It outlives the link's own tab.
func (g *Guard) seeLinkThrough(f frame, o *opening) {
	defer g.openings.end(o)
	defer f.tab.conn.Detach(o.session) // That lets the request go.
	ctx, cancel := context.WithTimeout(context.Background(), setUpTimeout)
	defer cancel()
	opened, err := ask[bool](ctx, f, "linkOpened")
	started, stop := context.WithTimeout(ctx, openTimeout)
	defer stop()
	var page string
	if opened || err != nil { // A frame that has gone may have opened it first.
		page, _ = o.page.Await(started, func(page string) bool { return page != "" })
	}
	go g.order("blockPopups")
	if page == "" {
		return
	}
	if _, held := o.request.Await(started, func(r json.RawMessage) bool { return r != nil }); held { // Else a service worker has answered it.
		g.AwaitSetUp(ctx, page)
	}
	if t := g.tabOfPage(page); t != nil {
		g.Ready(ctx, t.id)
	}
}

// RequestOf returns the request of a link that was opened behind, which began before a client could hear of it, or nil.
func (g *Guard) RequestOf(page string) json.RawMessage {
	if o := g.openings.find(page); o != nil {
		return o.request.Get()
	}
	return nil
}

func (g *Guard) requestPaused(conn *cdp.Conn, m cdp.Message) {
	event := cdp.Params[struct {
		RequestID, FrameID string
		Request            json.RawMessage
	}](m)
	if o := g.openings.find(event.FrameID); o != nil && o.session == m.Session && o.request.Get() == nil {
		o.request.Set(event.Request)
	} else {
		conn.Send(m.Session, "Fetch.continueRequest", cdp.Object{"requestId": event.RequestID})
	}
}
