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
	Form    *form

	prefix string // see Host.Detour
}

// open starts opening a link. It never waits.
func (g *Guard) open(f frame, detail json.RawMessage) {
	var l link
	if json.Unmarshal(detail, &l) != nil {
		return
	}
	free := f.tab.occupy()
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(f.tab.ctx), stallPatience) // The link outlives its opener.
		defer cancel()
		verdict := formAllowed
		if l.Form != nil {
			verdict = f.judgeForm(ctx, *l.Form)
		}
		if verdict == formAllowed {
			g.openQuietly(ctx, f, l, free)
			return
		}
		defer free()
		askAll[any](ctx, []frame{f}, "decline", l.Job, verdict == formForbidden)
	}()
}

// openQuietly calls opened once Chrome has been asked for the link's tab.
func (g *Guard) openQuietly(ctx context.Context, f frame, l link, opened func()) {
	t := f.tab
	if g.host.Detour != nil {
		if by, prefix := g.host.Detour(g.index.View.Get().Tab(t.id).Session(), l.Origin); by != "" {
			l.Origin, l.prefix = by, prefix
		}
	}
	t.turn <- struct{}{} // Chrome does not say which of two links a new tab is for.
	opening, end := g.openings.begin(t.page)
	s, stallErr := g.stall(ctx, t.conn, opening, l.Origin)
	g.clickAgain(ctx, f, l)
	end()
	<-t.turn
	opened()
	if err := errors.Join(stallErr, g.endStall(ctx, s)); err != nil {
		slog.Debug("a link's request did not wait for its tab to be set up", "error", err)
	}
	if l.Gesture && g.openings.pageOf(opening) == "" && f.vanishes() {
		g.wanted(t, "link")
	}
}

// vanishes says whether a frame of another process is gone within a moment. One that has been removed
// still answers for a while, though Chrome opens nothing for it.
func (f frame) vanishes() bool {
	select {
	case <-f.attached.Done():
		return !f.top
	case <-time.After(openPatience):
		return false
	}
}

// Busy says whether a tab is in the middle of opening a link, or of other work that a client must not overtake.
func (g *Guard) Busy(id int) bool {
	t := g.tabs.Get()[id]
	return t != nil && t.busy.Get() > 0
}

// AwaitFree is for a call that may give a page a user gesture. Opening a link would use that up,
// and a form that was sent with it would activate Chrome.
func (g *Guard) AwaitFree(ctx context.Context, id int) {
	if t := g.tabs.Get()[id]; t != nil {
		ctx, cancel := context.WithTimeout(ctx, openPatience)
		defer cancel()
		t.busy.Await(ctx, func(n int) bool { return n == 0 })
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
