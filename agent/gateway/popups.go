package gateway

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	holdPatience = 3 * time.Second  // for a client to set a popup up
	loadPatience = 30 * time.Second // for its document to arrive
	watchLinger  = 2 * time.Minute  // after the last tab has gone to rest; starting again costs a visit to every tab
)

// popups holds each popup of an owned tab at its first instant, until it is in its group and a
// client has set up its scripts and interception, as the client would on a bare port.
//
// Chrome can only pause every new tab, so the person's are let go at once. This is done only while
// tabs are in use, and ends with our connection, so the person's tabs never wait for a client.
type popups struct {
	keeper *keeper

	mu       sync.Mutex
	held     map[string]*hold // by page target
	watchers int
	chrome   *cdp.Conn
	linger   *time.Timer
}

// watch holds popups until stop is called, and for a while after.
func (p *popups) watch() (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchers++
	if p.chrome == nil {
		p.connect()
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.watchers--; p.linger != nil {
			p.linger.Reset(watchLinger)
		}
	}
}

func (p *popups) connect() {
	k := p.keeper
	conn, err := cdp.Dial(k.ctx, k.address, p.sort)
	if err != nil {
		slog.Debug("cannot watch for popups", "error", err)
		return
	}
	forget := context.AfterFunc(k.ctx, conn.Close)
	p.chrome = conn
	p.linger = time.AfterFunc(watchLinger, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.watchers == 0 && p.chrome == conn {
			p.chrome = nil
			forget()
			conn.Close()
		}
	})
	conn.Send("", "Target.setAutoAttach", cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter{{Type: "page"}}})
}

// hold is our DevTools session with a page that waits for us.
type hold struct {
	chrome  *cdp.Conn
	session string
	limit   *time.Timer
}

// pauseBeforeScripts stops a document at its first node, which is before its first script.
const pauseBeforeScripts = `new MutationObserver((_, observer) => { observer.disconnect(); debugger }).observe(document, { childList: true })`

// sort holds a new page or lets it go.
func (p *popups) sort(m cdp.Message) {
	if m.Method == "Debugger.paused" {
		p.hurry(m.Session)
	}
	if m.Method != "Target.attachedToTarget" {
		return
	}
	event := cdp.Params[struct {
		SessionID          string
		TargetInfo         cdp.Target
		WaitingForDebugger bool
	}](m)
	g, page := p.keeper.gateway, event.TargetInfo
	session := g.view.Get().byTarget[page.Opener].Session()
	wanted := session != "" && g.Clients()[session] > 0
	p.mu.Lock()
	defer p.mu.Unlock()
	h := &hold{chrome: p.chrome, session: event.SessionID}
	switch {
	case h.chrome == nil:
	case !event.WaitingForDebugger:
		h.chrome.Detach(h.session)
	case !wanted:
		h.end()
	default:
		// A popup with no opener is already navigating, and Chrome keeps a later session's calls from
		// it until its document is there. So that document must wait for them too.
		if !page.CanAccessOpener {
			h.chrome.Send(h.session, "Debugger.enable", nil)
			h.chrome.Send(h.session, "Page.enable", nil)
			h.chrome.Send(h.session, "Page.addScriptToEvaluateOnNewDocument", cdp.Object{"source": pauseBeforeScripts, "worldName": "tabwarden"})
		}
		h.limit = time.AfterFunc(holdPatience, func() { p.release(page.ID) })
		p.held[page.ID] = h
	}
}

func (h *hold) end() {
	h.chrome.Send(h.session, "Runtime.runIfWaitingForDebugger", nil)
	h.chrome.Detach(h.session)
}

func (p *popups) find(page string) *hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held[page]
}

// hurry bounds a pause, which also stops any other tab in the same process.
func (p *popups) hurry(session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h := range p.held {
		if h.session == session {
			h.limit.Reset(holdPatience)
		}
	}
}

func (p *popups) release(page string) {
	p.mu.Lock()
	h := p.held[page]
	delete(p.held, page)
	p.mu.Unlock()
	if h != nil {
		h.limit.Stop()
		h.end()
	}
}

// runPopup passes on the call with which a client says that it has set a page up.
func (c *client) runPopup(r *request) error {
	h := c.keeper.popups.find(r.on.target)
	if h == nil {
		return c.forward(r)
	}
	// The popup's request may leave once Chrome has taken in the client's calls, and its scripts
	// may run once the page has.
	_ = c.chrome.Call(c.ctx, "", "Browser.getVersion", nil, nil)
	h.limit.Reset(loadPatience)
	h.chrome.Send(h.session, "Runtime.runIfWaitingForDebugger", nil)
	c.whenAnswered(r, func() { c.keeper.popups.release(r.on.target) })
	return c.forward(r)
}
