package server

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/model"
	"tabwarden/chrome/profile"
)

const (
	wakeTimeout = 20 * time.Second
	// windowLag is how long after Chrome is ready its first window may still be given the keyboard.
	windowLag  = 300 * time.Millisecond
	closeAfter = 5 * time.Minute // with no tab and no client
)

// Handle adds the verbs that start its Chrome.
func (p *Profile) Handle() {
	api.Handle(&p.Mux, func(context.Context, api.Join) (string, error) { return p.Name, nil }) // Its route has done the rest.
	api.Perform(&p.Mux, func(ctx context.Context, _ api.OpenProfile) error {
		p.start(ctx)
		editor, strip, err := p.Browser.ReadStrip(ctx)
		if front, open := strip.Front(); err == nil && !p.Browser.Headless && open && front.Session() == "" {
			return editor.Show(ctx, front.ID)
		}
		return p.Browser.ShowPage(ctx, "chrome://newtab/")
	})
}

// start has a Chrome that is closed started, and waits until it is ready or cannot be.
func (p *Profile) start(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	p.Browser.Need()
	p.Browser.Snapshot.Await(ctx, func(now browser.Snapshot) bool {
		troubled := len(now.Problems) > 0 && !now.Chrome.Is(model.ChromeClosed, model.ChromeStarting)
		return now.Ready || troubled || now.Chrome.Is(model.ChromeStopped, model.ChromeSigningIn, model.ChromeBlocked)
	})
}

// wake is start for a session's sake, and so leaves the keyboard where it is. Its caller meets whatever goes wrong.
func (p *Profile) wake(ctx context.Context) {
	if !p.Browser.OnDemand {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	// One that the person has just quit seems to be starting, until it is known to stay closed.
	seen, _ := p.Browser.Snapshot.Await(ctx, func(now browser.Snapshot) bool { return !now.Chrome.Is("", model.ChromeStarting) })
	p.waking.Update(func(waking *bool) {
		if !*waking && seen.Chrome.Is(model.ChromeClosed) {
			*waking = true
			go p.startBehind(seen.Config.Chrome.Profile)
		}
	})
	p.Browser.Need() // It may be on its way to being closed.
	p.waking.Await(ctx, func(waking bool) bool { return !waking })
}

func (p *Profile) startBehind(folder string) {
	defer p.waking.Set(false)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		// Chrome takes its lock well before it has a window.
		for poll := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-poll {
			if pid := profile.ReadLock(folder).PID; pid != 0 {
				desktop.Shared().GuardStart(ctx, pid)
				return
			}
		}
	}()
	p.start(ctx)
	time.Sleep(windowLag)
}

// CloseUnused quits its Chrome whenever that has had no tab and no client for a while, until ctx ends.
func (p *Profile) CloseUnused(ctx context.Context, changes func() <-chan struct{}) {
	var due <-chan time.Time
	for ctx.Err() == nil {
		changed := changes()
		if !unused(p.Browser.Snapshot.Get(), p.Gateway.Clients()) {
			due = nil
		} else if due == nil {
			due = time.After(closeAfter)
		}
		select {
		case <-due:
			due = nil
			slog.Info("closing a profile that has no tabs", "profile", p.Name, "error", p.Browser.Close(ctx))
		case <-changed:
		case <-ctx.Done():
		}
	}
}

var emptyTab = regexp.MustCompile(`^(about:blank|chrome://(newtab|new-tab-page[a-z-]*)/)$`)

// unused allows for the empty tab that a window starts with, unless the person is looking at it.
func unused(seen browser.Snapshot, clients map[string]int) bool {
	return seen.Ready && len(clients) == 0 && !slices.ContainsFunc(seen.Strip.Tabs, func(tab model.Tab) bool {
		return tab.Watched || tab.Session() != "" || !emptyTab.MatchString(tab.URL)
	})
}
