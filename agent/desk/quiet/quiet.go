// Package quiet keeps what a session's page does from reaching the person: its new tabs, Chrome's
// own windows and questions, and the clipboard. A tab that the person is looking at is left alone.
//
// Scripts in each frame do the work (see kit.js). This side installs them, tells them whether their
// tab is behind, and does what a page cannot.
package quiet

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

const (
	framePatience     = 500 * time.Millisecond // what a busy page can add to a client's call
	extensionPatience = 5 * time.Second
)

// Host is what a Guard needs of the agent. Call Refresh when Rules or Clients would answer anew.
type Host struct {
	Rules   func() access.Rules
	Clients func() map[string]int // how many each session has
	Record  func(activity.Event)
	// EndScripts fails the scripts that clients began in a tab before a time, and still await.
	EndScripts func(tab int, before time.Time, why error)
	// Detour may be nil. If a session's link to an origin must go by another, it returns that, and what to put before the link's address.
	Detour func(session, origin string) (by, prefix string)
}

// Guard guards the tabs of every session that has a client. With none, Chrome's own rules for
// background tabs are enough, since nothing clicks in them or tells them that they have the focus.
type Guard struct {
	Popups Popups // set it before Serve

	address string
	index   *targets.Index
	host    Host

	conn       atomic.Pointer[cdp.Conn]
	refresh    latest.Value[struct{}]
	tabs       latest.Value[map[int]*tab]
	parts      sync.Map // of *part, by DevTools session id
	stalls     sync.Map // of *stall, by DevTools session id
	clipboards sync.Map // of json.RawMessage, by session
	popups     sync.Map // of the page that can script it, by page
	questioned sync.Map // of when Chrome last had a reason to cover it with a question, by tab
	openings   openings
	keyboard   keyboard
}

// New returns the guard of the Chrome at an address.
func New(address string, index *targets.Index, host Host) *Guard {
	return &Guard{address: address, index: index, host: host}
}

func (*Guard) String() string { return "keeping tabs quiet" }

// Refresh makes the guard ask its Host again.
func (g *Guard) Refresh() { g.refresh.Set(struct{}{}) }

// Serve guards until ctx ends or its connection dies.
func (g *Guard) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := cdp.Dial(ctx, g.address, g.hear)
	if err != nil {
		return err
	}
	g.conn.Store(conn)
	defer func() {
		conn.Close()
		<-conn.Done()
		g.tabs.Set(nil)
		for session := range g.parts.Range {
			g.detached(session.(string))
		}
	}()
	if err := g.keyboard.open(ctx, conn); err != nil {
		return fmt.Errorf("finding Chrome's process: %w", err)
	}
	defer g.keyboard.rest()
	conn.Send("", "Target.setDiscoverTargets", cdp.Object{"discover": true, "filter": targets.Only("page")})
	conn.Send("", "Browser.setDownloadBehavior", cdp.Object{"behavior": "default", "eventsEnabled": true})
	for {
		_, refreshed := g.refresh.Watch()
		view, changed := g.index.View.Watch()
		if view.Known() {
			g.follow(ctx, conn, view)
		}
		select {
		case <-refreshed:
		case <-changed:
		case <-conn.Done():
			return conn.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// follow brings the guarded tabs into line with the strip.
func (g *Guard) follow(ctx context.Context, conn *cdp.Conn, view targets.View) {
	before, now, rules := g.tabs.Get(), map[int]*tab{}, g.host.Rules()
	var added []*tab
	var wanted []model.Tab
	for session := range g.host.Clients() {
		wanted = append(wanted, view.Tabs(session)...)
	}
	related := map[any]bool{}
	for popup, opener := range g.popups.Range {
		related[popup], related[opener] = true, true
	}
	for _, seen := range wanted {
		if seen.Unloaded {
			continue
		}
		t := before[seen.ID]
		if t == nil || t.page != seen.Target {
			t = newTab(ctx, conn, seen)
			added = append(added, t)
		}
		t.update(seen, rules, related[seen.Target])
		now[seen.ID] = t
	}
	g.tabs.Set(now)
	for id, t := range before {
		if now[id] != t {
			t.release()
		}
	}
	for _, t := range added {
		conn.Send("", "Target.attachToTarget", cdp.Object{"targetId": t.page, "flatten": true})
	}
}

func (g *Guard) tabOfPage(page string) *tab {
	for _, t := range g.tabs.Get() {
		if t.page == page {
			return t
		}
	}
	return nil
}

// Working is for each call of a client's that acts. It never waits.
func (g *Guard) Working() { g.keyboard.watchSoon() }

// guarded returns a tab, and waits a little for one that has only just become a session's.
func (g *Guard) guarded(ctx context.Context, id int) *tab {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	tabs, _ := g.tabs.Await(ctx, func(tabs map[int]*tab) bool { return tabs[id] != nil })
	return tabs[id]
}

// Ready is for a tab that a client is about to act in. It returns once the tab's page knows what to
// guard, or has taken too long.
func (g *Guard) Ready(ctx context.Context, id int) { g.behind(ctx, id) }

// behind is Ready, and returns the tab unless the person is looking at it.
func (g *Guard) behind(ctx context.Context, id int) *tab {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	t := g.guarded(ctx, id)
	if t == nil {
		return nil
	}
	t.applied.Await(ctx, func(applied state) bool { return applied == t.state.Get() })
	if !t.state.Get().Behind {
		return nil
	}
	return t
}

// order runs one of the extension's commands.
func (g *Guard) order(ctx context.Context, command string, args ...any) {
	patient, cancel := context.WithTimeout(ctx, extensionPatience)
	defer cancel()
	extension := g.index.Known(patient).Extension
	if extension == nil {
		return // That is a problem of its own.
	}
	if err := extension.Do(patient, nil, command, args...); err != nil && ctx.Err() == nil {
		slog.Warn("the extension could not keep a tab quiet", "command", command, "error", err)
	}
}
