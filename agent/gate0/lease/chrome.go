package lease

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/facts"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
	"tabwarden/chrome/profile"
)

// liveChrome is the Chrome of a Server. It never waits for Chrome to come back.
type liveChrome struct{ *Server }

func (c liveChrome) with(do func(*browser.Tabs) error) error {
	tabs := c.Browser.Snapshot.Get().Tabs
	if tabs == nil {
		return errors.New("the tab strip is out of reach")
	}
	return do(tabs)
}

func (c liveChrome) Glance(ctx context.Context) gate0.Facts { return c.look(ctx, facts.Glance) }

func (c liveChrome) Tabs(ctx context.Context) (found gate0.Facts, err error) {
	err = c.with(func(tabs *browser.Tabs) (err error) {
		found, err = facts.Tabs(ctx, tabs)
		return err
	})
	return found, err
}

func (c liveChrome) Open(ctx context.Context, session, url string) (tab model.Tab, err error) {
	err = c.with(func(tabs *browser.Tabs) (err error) {
		tab, err = c.OpenTab(ctx, tabs, session, url)
		return err
	})
	return tab, err
}

func (c liveChrome) Show(ctx context.Context, tab int) error {
	c.Person.Expect(tab)
	return c.with(func(tabs *browser.Tabs) error { return tabs.Show(ctx, tab) })
}

func (c liveChrome) Select(ctx context.Context, tab int) error {
	c.Person.Expect(tab)
	return c.with(func(tabs *browser.Tabs) error { return tabs.Do(ctx, nil, "select", tab) })
}

func (c liveChrome) Close(ctx context.Context, tab model.Tab) error {
	if err := c.with(func(tabs *browser.Tabs) error { return tabs.Close(ctx, tab) }); !errors.Is(err, browser.ErrChangedHands) {
		return err
	}
	return nil
}

func (c liveChrome) Keyboard() (giveBack func()) {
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

func (c liveChrome) Typing(within time.Duration) bool {
	c.Person.See(c.Browser.Snapshot.Get().Strip)
	sinceKey, err := desktop.Shared().SinceKey()
	return err == nil && sinceKey < gate0.TypingPause || c.Person.TypedWithin(within)
}

// Watch polls the profile's lock, since nothing reports soon enough that the profile has gone.
func (c liveChrome) Watch() func(context.Context) {
	settings, set := c.Browser.Settings.Current.Watch()
	folder := settings.Config.Chrome.Profile
	lock := profile.ReadLock(folder)
	_, checked := c.Browser.Snapshot.Watch()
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

func (s *Server) look(ctx context.Context, gather gatherer) gate0.Facts {
	var found gate0.Facts
	of := facts.Profile{Home: s.Home, Name: s.Profile}
	if seen := s.Browser.Snapshot.Get(); seen.Tabs == nil {
		found = gather(ctx, of, seen, nil)
	} else {
		found = gatherProven(ctx, of, seen, seen.Tabs, gather)
	}
	if s.life.Err() != nil { // That cut the calls short, and Chrome is not to blame.
		found.Fault, found.Detail = proof.AgentUnreachable, "the agent is stopping: start it again with `tabwarden start`"
	}
	state := s.Browser.Settings.Current.Get().State
	found.PausedAll, found.Paused = state.PausedAll, state.Paused
	found.Typing, found.Writing = liveChrome{s}.Typing(0), liveChrome{s}.Typing(gate0.WritingPause)
	return found
}

type gatherer func(context.Context, facts.Profile, browser.Snapshot, facts.Extension) gate0.Facts

// A provable extension can have Chrome confirm which profile it runs in.
type provable interface {
	facts.Extension
	ProveProfile(ctx context.Context, targets ...string) error
}

// gatherProven's proof covers every tab of the strip, since the extension sees only its own profile's.
func gatherProven(ctx context.Context, of facts.Profile, seen browser.Snapshot, tabs provable, gather gatherer) gate0.Facts {
	found := gather(ctx, of, seen, tabs)
	if found.Fault != "" || len(found.Strip.Tabs) == 0 {
		return found
	}
	switch err := tabs.ProveProfile(ctx); {
	case errors.Is(err, browser.ErrWrongProfile):
		found.Fault, found.Detail = proof.WrongChrome, err.Error()+": see `tabwarden doctor`"
	case err != nil:
		found.Fault, found.Detail = proof.ExtensionDown, "the extension's profile could not be proved: "+err.Error()+"; see `tabwarden doctor`"
	}
	return found
}
