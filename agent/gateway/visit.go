package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/private"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/guard"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

const screenshotTimeout = 10 * time.Second

var errNotASessions = errors.New("it is not a session's tab")

// Screenshot is a picture of a session's tab, as "png" or "jpeg". It refuses any other tab.
func (g *Gateway) Screenshot(ctx context.Context, tab model.Tab, format string) (picture []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, screenshotTimeout)
	defer cancel()
	page, err := g.visit(ctx, tab, true, func(cdp.Message) {})
	if err == nil {
		picture, err = viewer.Screenshot(page, format)
	}
	switch {
	case err == nil:
		return picture, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = errors.New("its page is busy or has a dialog open, so look at it with `tabwarden show`")
	case errors.Is(err, context.Canceled):
		err = errors.New("it has been closed or taken back")
	}
	return nil, fmt.Errorf("cannot picture the tab: %w", err)
}

// Opener is the viewer's way into a session's tab. It opens no other.
func (g *Gateway) Opener(tab model.Tab) viewer.Opener {
	return func(ctx context.Context, awake bool, listen func(cdp.Message)) (viewer.Page, error) {
		return g.visit(ctx, tab, awake, listen)
	}
}

// visit attaches the agent itself to a session's tab, until ctx ends or the tab is no longer that
// session's. With awake, the tab works as it does for a client.
func (g *Gateway) visit(ctx context.Context, tab model.Tab, awake bool, listen func(cdp.Message)) (viewer.Page, error) {
	if tab.Origin == model.Private {
		running := g.Private.Running(tab.Session())
		if running == nil {
			return nil, private.ErrEnded
		}
		return visitIn(ctx, running.Conn, tab.Target, listen)
	}
	shared := g.shared.Get()
	owned := func(v targets.View) bool { return v.Admits(tab.Session(), targets.InTab(tab.ID)) }
	if shared == nil || !owned(shared.index.View.Get()) {
		return nil, errNotASessions
	}
	ctx, leave := context.WithCancel(ctx)
	go func() {
		defer leave()
		shared.index.View.Await(ctx, func(v targets.View) bool { return !owned(v) })
	}()
	if awake {
		shared.wake(ctx, tab)
	}
	visit, err := visitIn(ctx, shared.browser.Conn, shared.index.View.Get().Tab(tab.ID).Target, func(event cdp.Message) {
		if owned(shared.index.View.Get()) {
			listen(event)
		}
	})
	if err != nil {
		leave()
		return nil, err
	}
	context.AfterFunc(visit.Context(), leave)
	return guardedVisit{visit, shared.keeper.Guard, tab.ID}, nil
}

// visitIn gives each visit a browser session of its own, since pictures are large and must delay nothing else.
func visitIn(ctx context.Context, chrome *cdp.Conn, target string, listen func(cdp.Message)) (*link.Visit, error) {
	ctx, leave := context.WithCancel(ctx)
	own := &link.Link{Chrome: chrome}
	go func() {
		defer leave()
		_ = own.Serve(ctx) // Visit reports a failure to connect.
	}()
	visit, err := own.Visit(ctx, target, listen)
	if err != nil {
		leave()
		return nil, err
	}
	context.AfterFunc(visit.Context(), leave)
	return visit, nil
}

// wake keeps a tab drawing until ctx ends, and loads it first if Chrome has unloaded it.
func (s *sharedChrome) wake(ctx context.Context, tab model.Tab) {
	if tab.Unloaded {
		_ = s.keeper.Revive(ctx, tab) // If it fails, so does the visit.
	}
	ready, done := s.keeper.Use(tab.ID)
	context.AfterFunc(ctx, done)
	<-ready
}

// guardedVisit gives the person's input from afar the same care as a client's.
type guardedVisit struct {
	*link.Visit
	guard *guard.Guard
	tab   int
}

var _ viewer.Guarded = guardedVisit{}

func (v guardedVisit) BeforePress(_, _ float64) { v.guard.Working() }

func (v guardedVisit) BeforeRelease() (int, error) {
	v.guard.BeforeRelease(v.Context(), v.tab, false)
	return 0, nil
}

func (v guardedVisit) BeforeKey(name string, code, modifiers int) error {
	v.guard.Working()
	return v.guard.BeforeKey(v.Context(), v.tab, guard.Key{Name: name, Code: code, Modifiers: modifiers}, false)
}
