// Package guard keeps what a session's page does from reaching the person: its new tabs, Chrome's own
// windows and the clipboard. A tab that the person is looking at is left alone.
//
// The page ranks above the desk. The guard sends no request of its own to a site, reloads no page, pauses
// no debugger, and raises no event that a page listens for but the clipboard's. What it cannot do
// within that is left to Chrome, and the keyboard is given back.
package guard

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

const (
	frameTimeout     = 500 * time.Millisecond // what a busy page can add to a client's call
	extensionTimeout = 5 * time.Second
)

// Host is what a Guard needs of the agent. Call Refresh when Rules or Clients would answer anew.
type Host struct {
	Rules   func() access.Rules
	Clients func() map[string]int // how many each session has
	Record  func(activity.Event)
	// Changes hears each guarded tab, whose isolated world it shares.
	Changes *changes.Tracker
	// Detour returns the origin that a session's link must go by, and what to put before the link's address, or nothing.
	Detour func(session, origin string) (by, prefix string)
}

// Guard guards the tabs of every session that has a client. With none, Chrome's own rules for
// background tabs are enough, since nothing clicks in them or tells them that they have the focus.
type Guard struct {
	// AwaitSetUp returns once a new page may make its request. Set it before Serve.
	AwaitSetUp func(ctx context.Context, page string)

	link  *link.Link
	index *targets.Index
	host  Host

	refresh    latest.Value[struct{}]
	tabs       latest.Value[map[int]*tab]
	parts      sync.Map // of *part, by DevTools session id
	clipboards sync.Map // of map[string]string, by session
	popups     sync.Map // of the page that can script it, by page
	openings   openings
	keyboard   keyboard
}

// New returns a guard that takes the events of a link.
func New(l *link.Link, index *targets.Index, host Host) *Guard {
	g := &Guard{link: l, index: index, host: host, keyboard: newKeyboard()}
	l.OnEvent = g.hear
	return g
}

func (*Guard) String() string { return "guarding tabs" }

// Refresh makes the guard ask its Host again.
func (g *Guard) Refresh() { g.refresh.Set(struct{}{}) }

// Serve guards until ctx ends or the link's connection dies.
func (g *Guard) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := g.link.Conn(ctx)
	if err != nil {
		return err
	}
	defer g.tabs.Set(nil)
	go g.keyboard.serve(ctx, conn)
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
	for session := range g.host.Clients() {
		for _, seen := range view.Tabs(session) {
			if seen.Unloaded {
				continue
			}
			t := before[seen.ID]
			if t == nil || t.page != seen.Target {
				t = newTab(ctx, conn, seen)
			}
			t.edit(func() { t.seen, t.rules = seen, rules })
			now[seen.ID] = t
		}
	}
	g.tabs.Set(now)
	for id, t := range before {
		if now[id] != t {
			t.release()
		}
	}
	for id, t := range now {
		if before[id] != t {
			go g.attach(t)
		}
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

func (g *Guard) hasClient(id int) bool {
	return g.host.Clients()[g.index.View.Get().Tab(id).Session()] > 0
}

// Ready returns once a tab's page knows what to guard, or has taken too long.
func (g *Guard) Ready(ctx context.Context, id int) { g.ready(ctx, id) }

// ready is Ready, and returns the tab or nil.
func (g *Guard) ready(ctx context.Context, id int) *tab {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	t := g.guarded(ctx, id)
	if t != nil {
		t.applied.Await(ctx, func(applied state) bool { return applied == t.state.Get() })
	}
	return t
}

// guarded returns a tab or nil. It waits a little for one that has only just become a session's, and never for one that has no client.
func (g *Guard) guarded(ctx context.Context, id int) *tab {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	tabs, _ := g.tabs.Await(ctx, func(tabs map[int]*tab) bool { return tabs[id] != nil || !g.hasClient(id) })
	return tabs[id]
}

// CatchUp returns once the guard has heard all that Chrome has said so far.
func (g *Guard) CatchUp(ctx context.Context) {
	logFailure("catching up with Chrome", g.link.Call(ctx, "Browser.getVersion", nil, nil))
}

// order runs one of the extension's commands, even if the tab that it is for closes meanwhile.
func (g *Guard) order(command string, args ...any) (done bool) {
	ctx, cancel := context.WithTimeout(context.Background(), extensionTimeout)
	defer cancel()
	extension := g.index.Known(ctx).Extension
	if extension == nil {
		return false // That is a problem of its own.
	}
	err := extension.Do(ctx, nil, command, args...)
	if err != nil {
		slog.Warn("the extension could not guard a tab", "command", command, "error", err)
	}
	return err == nil
}

// logFailure is for what mostly fails because its page has just gone.
func logFailure(doing string, err error) {
	if err != nil {
		slog.Debug("the guard failed at "+doing, "error", err)
	}
}
