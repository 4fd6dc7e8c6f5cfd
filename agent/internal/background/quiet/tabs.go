package quiet

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"
)

const (
	openPatience  = 3 * time.Second // for a page to open a link, and for its request to start
	stallPatience = 15 * time.Second
)

// link is what a frame says of a link or form that it wants opened.
type link struct {
	Job     int
	Origin  string
	Gesture bool

	prefix string // see Host.Detour
}

// open starts opening a link. It never waits.
func (g *Guard) open(f frame, detail json.RawMessage) {
	var l link
	if json.Unmarshal(detail, &l) != nil {
		return
	}
	t := f.tab
	if g.host.Detour != nil {
		if by, prefix := g.host.Detour(g.index.View.Get().Tab(t.id).Session(), l.Origin); by != "" {
			l.Origin, l.prefix = by, prefix
		}
	}
	opening, end := g.openings.begin(t.page)
	t.opening.Update(func(n *int) { *n++ })
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), stallPatience) // The link outlives its opener.
		defer cancel()
		s, stallErr := g.stall(ctx, t.conn, opening, l.Origin)
		g.clickAgain(ctx, f, l)
		end()
		t.opening.Update(func(n *int) { *n-- })
		if err := errors.Join(stallErr, g.endStall(ctx, s)); err != nil {
			slog.Debug("a link's request did not wait for its tab to be set up", "error", err)
		}
	}()
}

// Opening says whether a tab is in the middle of opening a link.
func (g *Guard) Opening(id int) bool {
	t := g.tabs.Get()[id]
	return t != nil && t.opening.Get() > 0
}

// AwaitOpened is for a call that may give a page a user gesture. Opening a link would use that up,
// and a form that was sent with it would activate Chrome.
func (g *Guard) AwaitOpened(ctx context.Context, id int) {
	if t := g.tabs.Get()[id]; t != nil {
		ctx, cancel := context.WithTimeout(ctx, openPatience)
		defer cancel()
		t.opening.Await(ctx, func(n int) bool { return n == 0 })
	}
}

// clickAgain has a frame click its link or form as world/tabs.js describes. That click has no user
// gesture, so if the real one had, the popup blocker must look away for as long as it takes.
func (g *Guard) clickAgain(ctx context.Context, f frame, l link) {
	if l.Gesture {
		g.order(ctx, "allowPopups", f.tab.id)
		defer func() { go g.order(context.WithoutCancel(ctx), "blockPopups") }()
	}
	patient, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	quietly, err := ask[bool](patient, f, "open", l.Job, l.prefix)
	if err != nil {
		slog.Debug("a page did not open its link when asked", "error", err) // Mostly, it has done so on leaving.
	}
	if !quietly {
		g.keyboard.expectTheft()
	}
}
