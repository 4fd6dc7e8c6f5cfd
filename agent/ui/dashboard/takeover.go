package dashboard

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
)

// A page takes a session over, and then enters one of its tabs after another. The session stays paused
// whatever becomes of a tab. The page is told of each input that the tab has had, and so knows when it
// can hand back and what has been lost: see page/inputs.js.

const (
	maxInputs = 1024 // that the tab has yet to take

	// grace is how long a session stays paused for a page that was cut off. A phone drops its
	// connections while the person fetches a code from another app.
	grace = 3 * time.Minute
	// reloadGrace is the same for a page that was closed, which is what a reload looks like at first.
	reloadGrace = 20 * time.Second
)

var (
	errHandedBack = errors.New("handed back")
	errPageLeft   = errors.New("the page has been closed or reloaded")
)

// had tells a page what came of an input.
type had struct {
	Serial  int    `json:"serial"`
	Trouble string `json:"trouble,omitempty"`
}

// takeOver is the person at work for a session. Its methods do nothing once it has ended, or on nil.
type takeOver struct {
	session  string
	ctx      context.Context
	end      context.CancelCauseFunc
	released chan struct{}
	visit    *visit
	leave    context.CancelFunc // ends the visit
}

// visit is the part of a take-over that is spent in one tab.
type visit struct {
	inputs chan message
	hands  latest.Value[*viewer.Hands]
}

// finish returns once the session's pause has been given up.
func (t *takeOver) finish(why error) {
	if t != nil {
		t.end(why)
		<-t.released
	}
}

func (t *takeOver) give(input message) {
	if t == nil || t.visit == nil {
		return
	}
	select {
	case t.visit.inputs <- input:
	default:
		close(t.visit.inputs) // To go on without a few keys of a password would be worse.
		t.visit = nil
	}
}

func (t *takeOver) answer(yes bool, text string) {
	if t != nil && t.visit != nil && t.visit.hands.Get() != nil {
		t.visit.hands.Get().Answer(yes, text)
	}
}

func (c *connection) take(ctx context.Context, session string, again bool) {
	err := c.pauses.hold(ctx, c.Agent, session, again)
	c.takeOver.finish(errHandedBack)
	if err != nil {
		c.send(ctx, "ended", err.Error())
		return
	}
	slog.Info("the person has taken a session over", "session", session)
	t := &takeOver{session: session, released: make(chan struct{})}
	t.ctx, t.end = context.WithCancelCause(ctx)
	c.takeOver = t
	c.Agent.TakeOver(t.ctx, session)
	c.tasks.Go(func() {
		defer close(t.released)
		for update, err := range c.Agent.Watch(t.ctx, api.Watch{}) {
			if err == nil && !isPaused(update.Status, session) {
				t.end(errResumed)
				c.send(ctx, "ended", errResumed.Error())
				break
			}
		}
		<-t.ctx.Done()
		c.pauses.release(c.Agent, session, graceAfter(context.Cause(t.ctx)))
	})
}

func graceAfter(why error) time.Duration {
	switch {
	case errors.Is(why, errPageLeft):
		return reloadGrace
	case errors.Is(why, context.Canceled):
		return grace
	}
	return 0
}

func (c *connection) handBack(ctx context.Context) {
	c.takeOver.finish(errHandedBack)
	c.send(ctx, "handed-back", nil)
}

// enterTab drops any input that still waits for the last tab.
func (c *connection) enterTab(target string) {
	t := c.takeOver
	if t == nil || t.ctx.Err() != nil {
		return
	}
	if t.leave != nil {
		t.leave()
	}
	ctx, leave := context.WithCancel(t.ctx)
	v := &visit{inputs: make(chan message, maxInputs)}
	t.visit, t.leave = v, leave
	c.tasks.Go(func() {
		defer leave()
		tabs, _ := c.tabs.Await(ctx, func(tabs map[string]model.Tab) bool { return tabs != nil })
		if tab := tabs[target]; tab.Session() == t.session {
			c.work(ctx, v, tab)
		}
		if ctx.Err() == nil {
			c.send(ctx, "left", target)
		}
	})
}

// work returns when the tab is out of reach.
func (c *connection) work(ctx context.Context, v *visit, tab model.Tab) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hands, err := viewer.Reach(ctx, c.Agent.Opener(tab))
	if err != nil {
		slog.Info("cannot reach a tab that is taken over", "tab", tab.ID, "error", err)
		return
	}
	v.hands.Set(hands)
	c.send(ctx, "entered", tab.Target)
	ctx = hands.Context()
	helpers.Go(func() {
		for dialog := range hands.Dialog.Follow(ctx) {
			c.send(ctx, "dialog", dialog)
		}
	})
	helpers.Go(func() {
		for choices := range hands.Choices.Follow(ctx) {
			c.send(ctx, "choices", choices)
		}
	})
	for {
		select {
		case m, more := <-v.inputs:
			if !more {
				return
			}
			err := hands.Do(m.Input)
			switch {
			case m.Serial == 0:
			case err == nil:
				c.send(ctx, "had", had{Serial: m.Serial})
			case ctx.Err() == nil:
				c.send(ctx, "had", had{m.Serial, err.Error()})
			}
		case <-ctx.Done():
			return
		}
	}
}
