package gateway

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	holdPatience = 3 * time.Second // for a client to set a popup up
	watchLinger  = 2 * time.Minute // after the last tab has gone to rest; starting again costs a visit to every tab
)

// popups holds each popup of an owned tab at its first instant, until it is in its group and a
// client has set up its scripts and interception, as the client would on a bare port.
//
// Chrome can only pause every new tab, so the person's are let go at once. This is done only while
// tabs are in use, and ends with our connection, so the person's tabs never wait for a client.
type popups struct {
	keeper *keeper

	mu       sync.Mutex
	held     map[string]func() // what lets each go, by page target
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

// sort holds a new page or lets it go.
func (p *popups) sort(m cdp.Message) {
	if m.Method != "Target.attachedToTarget" {
		return
	}
	event := cdp.Params[struct {
		SessionID          string
		TargetInfo         cdp.Target
		WaitingForDebugger bool
	}](m)
	g, page := p.keeper.gateway, event.TargetInfo.ID
	session := g.view.Get().byTarget[event.TargetInfo.Opener].Session()
	wanted := session != "" && g.Clients()[session] > 0
	p.mu.Lock()
	defer p.mu.Unlock()
	conn := p.chrome
	if conn == nil {
		return
	}
	letGo := func() {
		if event.WaitingForDebugger {
			conn.Send(event.SessionID, "Runtime.runIfWaitingForDebugger", nil)
		}
		conn.Detach(event.SessionID)
	}
	if !event.WaitingForDebugger || !wanted {
		letGo()
		return
	}
	p.held[page] = letGo
	time.AfterFunc(holdPatience, func() { p.release(page) })
}

func (p *popups) holds(page string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held[page] != nil
}

func (p *popups) release(page string) {
	p.mu.Lock()
	letGo := p.held[page]
	delete(p.held, page)
	p.mu.Unlock()
	if letGo != nil {
		letGo()
	}
}

// releasePopup lets a popup run, once Chrome has taken in all that the client sent to set it up.
func (c *client) releasePopup(page string) {
	if c.keeper.popups.holds(page) {
		_ = c.chrome.Call(c.ctx, "", "Browser.getVersion", nil, nil)
		c.keeper.popups.release(page)
	}
}
