package agent

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/facts"
	"tabwarden/agent/model"
	"tabwarden/chrome/profile"
)

// Lease implements api.Lessor.
func (a *agent) Lease(ctx context.Context, within string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		lease := a.gate0.leases.Begin(leasedChrome{a}, within)
		if yield(lease.Name, nil) {
			<-ctx.Done()
		}
		_ = lease.End(ctx, true) // It logs a failure, and nobody is left to tell.
	}
}

// Step implements api.Lessor.
func (a *agent) Step(ctx context.Context, step api.Step) (result api.StepResult, err error) {
	lease, err := a.gate0.leases.Find(step.Lease)
	if err != nil {
		return result, err
	}
	if step.Tab != 0 {
		a.sessions.use(step.Tab)
	}
	switch step.Verb {
	case api.StepOpen:
		result.Tab, err = lease.Open(ctx, step.Session, step.URL)
	case api.StepLoad:
		err = leasedChrome{a}.with(func(tabs *browser.Tabs) error { return tabs.Load(ctx, step.Tab) })
	case api.StepTakeTurn:
		err = lease.TakeTurn(ctx, step.Wait, step.Keep)
	case api.StepActivate:
		err = lease.Activate(ctx, step.Tab)
	case api.StepWatch:
		result.Facts, err = lease.Watch(ctx, step.Tab, step.Patient)
	case api.StepEnd:
		err = lease.End(ctx, step.Undo)
	default:
		err = fmt.Errorf("this agent cannot %q: restart it, so that it is the same release as the command", step.Verb)
	}
	if failure, named := errors.AsType[*gate0.Failure](err); named {
		return api.StepResult{Failure: failure}, nil
	}
	return result, err
}

// leasedChrome is the lease.Chrome of an agent. It never waits for Chrome to come back.
type leasedChrome struct{ *agent }

func (c leasedChrome) with(do func(*browser.Tabs) error) error {
	tabs := c.supervisor.Snapshot.Get().Tabs
	if tabs == nil {
		return errors.New("the tab strip is out of reach")
	}
	return do(tabs)
}

func (c leasedChrome) Glance(ctx context.Context) gate0.Facts { return c.look(ctx, facts.Glance) }

func (c leasedChrome) Tabs(ctx context.Context) (found gate0.Facts, err error) {
	err = c.with(func(tabs *browser.Tabs) (err error) {
		found, err = facts.Tabs(ctx, tabs)
		return err
	})
	return found, err
}

func (c leasedChrome) Open(ctx context.Context, session, url string) (tab model.Tab, err error) {
	err = c.with(func(tabs *browser.Tabs) (err error) {
		tab, err = c.open(ctx, tabs, session, url)
		return err
	})
	return tab, err
}

func (c leasedChrome) Show(ctx context.Context, tab int) error {
	return c.with(func(tabs *browser.Tabs) error { return tabs.Show(ctx, tab) })
}

func (c leasedChrome) Select(ctx context.Context, tab int) error {
	return c.with(func(tabs *browser.Tabs) error { return tabs.Do(ctx, nil, "select", tab) })
}

func (c leasedChrome) Close(ctx context.Context, tab model.Tab) error {
	if err := c.with(func(tabs *browser.Tabs) error { return tabs.Close(ctx, tab) }); !errors.Is(err, browser.ErrChangedHands) {
		return err
	}
	return nil
}

func (c leasedChrome) Keyboard() (giveBack func()) {
	desk := desktop.Shared()
	focus, err := desk.Focus()
	return func() {
		if err == nil && focus != (desktop.Focus{}) {
			if err := desk.Give(focus); err != nil {
				slog.Warn("cannot give the keyboard back", "error", err)
			}
		}
	}
}

// Watch polls the profile's lock, since nothing reports soon enough that the profile has gone.
func (c leasedChrome) Watch() func(context.Context) {
	settings, set := c.settings.Current.Watch()
	folder := settings.Config.Chrome.Profile
	lock := profile.ReadLock(folder)
	_, checked := c.supervisor.Snapshot.Watch()
	return func(ctx context.Context) {
		for poll := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-poll:
				if profile.ReadLock(folder) == lock {
					continue
				}
			case <-checked:
			case <-set:
			case <-ctx.Done():
			}
			return
		}
	}
}
