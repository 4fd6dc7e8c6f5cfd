package desk

import (
	"bytes"
	"context"
	"sync"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/guard"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
)

const (
	holdTimeout = 3 * time.Second  // for a client to set a popup up
	loadTimeout = 30 * time.Second // for its document to arrive
	watchLinger = 2 * time.Minute  // after the last tab has gone to rest; starting again costs a visit to every tab
)

// Popups holds each popup of a session's tab at its first instant, until it is in its group and a
// client has set up its scripts and interception, as the client would on a bare port.
//
// Chrome can only pause every new tab, so the person's are let go at once. This is done only while
// tabs are in use, and ends with our connection, so the person's tabs never wait for a client.
type Popups struct {
	// SkipsWorkers, if set before use, says whether no service worker may serve a session's popups.
	SkipsWorkers func(session string) bool

	index      *targets.Index
	guard      *guard.Guard
	hasClients func(session string) bool
	link       *link.Link
	watchers   latest.Value[int]
	held       sync.Map // of *Hold, by page target
}

func newPopups(chrome *cdp.Conn, index *targets.Index, g *guard.Guard, hasClients func(string) bool) *Popups {
	p := &Popups{index: index, guard: g, hasClients: hasClients}
	p.link = &link.Link{Name: p.String(), Chrome: chrome, OnEvent: p.hear, Prepare: func(ctx context.Context, conn *cdp.Conn) error {
		return conn.Call(ctx, "", "Target.setAutoAttach", cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": targets.Only("page")}, nil)
	}}
	return p
}

func (*Popups) String() string { return "holding popups" }

// watch has popups held until stop is called, and for a while after.
func (p *Popups) watch() (stop func()) {
	p.watchers.Update(func(n *int) { *n++ })
	return func() { p.watchers.Update(func(n *int) { *n-- }) }
}

// Serve connects whenever popups are to be held. It returns when that connection dies, or ctx ends.
func (p *Popups) Serve(ctx context.Context) error {
	for {
		if _, wanted := p.watchers.Await(ctx, func(n int) bool { return n > 0 }); !wanted {
			return ctx.Err()
		}
		connected, hangUp := context.WithCancel(ctx)
		go func() {
			defer hangUp()
			p.awaitDisuse(connected)
		}()
		err := p.link.Serve(connected)
		died := connected.Err() == nil
		hangUp()
		if died || ctx.Err() != nil {
			return err
		}
	}
}

// awaitDisuse returns once nothing has watched for watchLinger, or ctx ends.
func (p *Popups) awaitDisuse(ctx context.Context) {
	for {
		watchers, changed := p.watchers.Watch()
		var disused <-chan time.Time
		if watchers == 0 {
			disused = time.After(watchLinger)
		}
		select {
		case <-changed:
			continue
		case <-disused:
		case <-ctx.Done():
		}
		return
	}
}

// Hold is our DevTools session with a page that waits for us.
type Hold struct {
	popups  *Popups
	page    cdp.Target
	chrome  *cdp.Conn
	session string
	limit   *time.Timer
	mayLoad latest.Value[bool]
	ended   latest.Value[[]cdp.Message] // Chrome's word of each request that is over
}

func (p *Popups) hear(conn *cdp.Conn, m cdp.Message) {
	switch m.Method {
	case "Target.attachedToTarget":
		p.sort(conn, m)
	case "Network.loadingFinished", "Network.loadingFailed":
		if h := p.heldIn(m.Session); h != nil {
			h.ended.Set(append(h.ended.Get(), cdp.Message{Method: m.Method, Raw: bytes.Clone(m.Raw)}))
		}
	}
}

// sort holds a new page or lets it go.
func (p *Popups) sort(conn *cdp.Conn, m cdp.Message) {
	event := cdp.Params[struct {
		SessionID          string
		TargetInfo         cdp.Target
		WaitingForDebugger bool
	}](m)
	switch h := (&Hold{popups: p, page: event.TargetInfo, chrome: conn, session: event.SessionID}); {
	case !event.WaitingForDebugger:
		conn.Detach(h.session)
	case p.wanted(h.page):
		h.begin()
	case h.page.Opener == "" && p.guard.MayHaveOpened(h.page.ID):
		h.begin()
		go h.endUnlessWanted()
	default:
		h.letGo()
	}
}

// wanted says whether a page is the popup of a session that has a client to set it up.
func (p *Popups) wanted(page cdp.Target) bool {
	session := p.sessionOf(page)
	return session != "" && p.hasClients(session)
}

func (p *Popups) sessionOf(page cdp.Target) string {
	v := p.index.View.Get()
	return v.Owner(v.PlaceOf(p.guard.OpenerOf(page)))
}

// endUnlessWanted lets a page go if it turns out to be no link of a session's.
func (h *Hold) endUnlessWanted() {
	ctx, cancel := context.WithTimeout(context.Background(), holdTimeout)
	defer cancel()
	h.popups.guard.CatchUp(ctx)
	if !h.popups.wanted(h.page) {
		h.popups.Release(h.page.ID)
	}
}

func (h *Hold) begin() {
	if !h.page.CanAccessOpener { // See Ended.
		h.chrome.Send(h.session, "Network.enable", nil)
	}
	// A link that was opened behind may have no known opener yet. For "", the rules are those for every session.
	if p := h.popups; p.SkipsWorkers != nil && p.SkipsWorkers(p.sessionOf(h.page)) {
		h.chrome.Send(h.session, "Network.enable", nil)
		h.chrome.Send(h.session, "Network.setBypassServiceWorker", cdp.Object{"bypass": true})
	}
	h.limit = time.AfterFunc(holdTimeout, func() { h.popups.Release(h.page.ID) })
	h.popups.held.Store(h.page.ID, h)
}

// Opener names the page that opened this one.
func (h *Hold) Opener() string { return h.popups.guard.OpenerOf(h.page) }

func (h *Hold) lasts() bool { return h.popups.Held(h.page.ID) == h }

// Preload takes a script for the first document of a noopener popup, and says whether it has. Chrome keeps every later
// session's calls from such a popup until that document has begun to run. A link that was opened behind gets them at once.
func (h *Hold) Preload(script any) bool {
	if h.page.Opener == "" || h.page.CanAccessOpener || !h.lasts() || h.mayLoad.Get() {
		return false
	}
	h.chrome.Send(h.session, "Page.enable", nil)
	h.chrome.Send(h.session, "Page.addScriptToEvaluateOnNewDocument", script)
	return true
}

// LetLoad lets a popup that has no opener make its request. One that has an opener is left as it is,
// since that opener would run on at once.
func (h *Hold) LetLoad() {
	if !h.page.CanAccessOpener && h.lasts() {
		for _, script := range h.popups.guard.ScriptsBeside(h.Opener()) {
			h.Preload(script)
		}
		h.limit.Reset(loadTimeout)
		h.chrome.Send(h.session, "Runtime.runIfWaitingForDebugger", nil)
		h.mayLoad.Set(true)
	}
}

// Ended returns the events for the requests that have ended during the hold. A short response is
// over before the document's first node, and so before the page has had any call of a client's.
func (h *Hold) Ended(ctx context.Context) []cdp.Message {
	if !h.page.CanAccessOpener && h.lasts() {
		ctx, cancel := context.WithTimeout(ctx, holdTimeout)
		defer cancel()
		_ = h.chrome.Call(ctx, h.session, "Network.disable", nil, nil) // By its answer, we have heard them all.
	}
	return h.ended.Get()
}

func (h *Hold) letGo() {
	h.mayLoad.Set(true)
	h.chrome.Send(h.session, "Runtime.runIfWaitingForDebugger", nil)
	h.chrome.Detach(h.session)
}

// awaitSetUp returns once a page is no longer kept from loading.
func (p *Popups) awaitSetUp(ctx context.Context, page string) {
	if p.link.Call(ctx, "Browser.getVersion", nil, nil) != nil { // By its answer, the hold has begun.
		return
	}
	if hold := p.Held(page); hold != nil {
		hold.mayLoad.Await(ctx, func(may bool) bool { return may })
	}
}

// Held returns the hold on a page, or nil.
func (p *Popups) Held(page string) *Hold {
	h, _ := p.held.Load(page)
	hold, _ := h.(*Hold)
	return hold
}

// Release lets a page run, if it is held.
func (p *Popups) Release(page string) {
	if h, held := p.held.LoadAndDelete(page); held {
		h.(*Hold).limit.Stop()
		h.(*Hold).letGo()
	}
}

// heldIn returns the hold that has a DevTools session, or nil.
func (p *Popups) heldIn(session string) *Hold {
	for _, h := range p.held.Range {
		if hold := h.(*Hold); hold.session == session {
			return hold
		}
	}
	return nil
}
