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

const (
	maxInputs    = 1024            // that the tab has yet to take
	lastPatience = 5 * time.Second // for it to take them once the person has finished
)

var (
	errHandedBack = errors.New("handed back")
	errMovedOn    = errors.New("moved on to another tab")
	errTabGone    = errors.New("the tab has been closed or taken back")
	errTabStuck   = errors.New("the tab takes no input")
)

// taken is what a page is told of its take-over.
type taken struct {
	Tab    string `json:"tab"`
	Resume bool   `json:"resume"` // handing back will resume the session
}

// ended says that a take-over is over, and why if the person did not end it.
type ended struct {
	Tab string `json:"tab"`
	Why string `json:"why"`
}

// takeOver is the person at work in a session's tab. Its methods do nothing once it has ended, or on nil.
type takeOver struct {
	tab    model.Tab
	end    context.CancelCauseFunc
	inputs chan viewer.Input
	hands  latest.Value[*viewer.Hands]
	over   error // why inputs is closed
}

func (t *takeOver) handBack() { t.windUp(errHandedBack) }

// windUp ends the take-over once the tab has had all that the person has typed.
func (t *takeOver) windUp(why error) {
	if t != nil && t.over == nil {
		t.over = why
		close(t.inputs)
		time.AfterFunc(lastPatience, func() { t.end(why) })
	}
}

func (t *takeOver) give(input viewer.Input) {
	if t == nil || t.over != nil {
		return
	}
	select {
	case t.inputs <- input:
	default:
		t.end(errTabStuck) // Dropping a few keys of a password would be worse.
	}
}

func (t *takeOver) answer(yes bool, text string) {
	if t != nil && t.hands.Get() != nil {
		t.hands.Get().Answer(yes, text)
	}
}

// take ends the page's last take-over only once the next holds its session, which so stays paused
// as the person moves between its tabs.
func (c *connection) take(ctx context.Context, target string, earlier *taken) {
	tabs, _ := c.tabs.Await(ctx, func(tabs map[string]model.Tab) bool { return tabs != nil })
	tab, owned := tabs[target]
	resume, err := false, errTabGone
	if owned {
		resume, err = c.pauses.hold(ctx, c.Agent, tab.Session(), earlier)
	}
	if err != nil {
		c.takeOver.handBack()
		c.send(ctx, "ended", ended{target, err.Error()})
		return
	}
	c.takeOver.windUp(errMovedOn)
	slog.Info("the person has taken a tab over", "session", tab.Session(), "tab", tab.ID)
	working, end := context.WithCancelCause(ctx)
	t := &takeOver{tab: tab, end: end, inputs: make(chan viewer.Input, maxInputs)}
	c.takeOver = t
	c.tasks.Go(func() {
		end(c.work(working, t, resume))
		c.finish(ctx, t, context.Cause(working))
	})
}

// work returns why the tab is out of reach.
func (c *connection) work(ctx context.Context, t *takeOver, resume bool) error {
	hands, err := viewer.Reach(ctx, c.Agent.Opener(t.tab))
	if err != nil {
		return err
	}
	t.hands.Set(hands)
	c.send(ctx, "taken", taken{t.tab.Target, resume})
	ctx = hands.Context()
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(func() {
		for dialog := range hands.Dialog.Follow(ctx) {
			c.send(ctx, "dialog", dialog)
		}
	})
	helpers.Go(func() {
		for update, err := range c.Agent.Watch(ctx, api.Watch{}) {
			if err == nil && !isPaused(update.Status, t.tab.Session()) {
				t.end(errResumed)
			}
		}
	})
	for {
		select {
		case input, more := <-t.inputs:
			if !more {
				t.end(t.over)
				return t.over
			}
			if err := hands.Do(input); err != nil && ctx.Err() == nil {
				c.send(ctx, "trouble", err.Error())
			}
		case <-ctx.Done():
			return errTabGone
		}
	}
}

// grace is how long a session stays paused for a page that was cut off. A phone drops its
// connections while the person fetches a code from another app.
const grace = 3 * time.Minute

func (c *connection) finish(ctx context.Context, t *takeOver, why error) {
	if errors.Is(why, context.Canceled) {
		c.pauses.release(c.Agent, t.tab.Session(), grace)
		return
	}
	c.pauses.release(c.Agent, t.tab.Session(), 0)
	if errors.Is(why, errHandedBack) {
		c.send(ctx, "ended", ended{Tab: t.tab.Target})
	} else if !errors.Is(why, errMovedOn) {
		c.send(ctx, "ended", ended{t.tab.Target, why.Error()})
	}
}
