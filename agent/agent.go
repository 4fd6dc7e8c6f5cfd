// Package agent wires the parts together, runs them, and publishes one snapshot of their state.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/launchd"
)

// Options say how to run the agent.
type Options struct {
	Home    config.Home
	Version string
	NoMenu  bool
	Setup   string // the line that registers tabwarden with Claude Code
}

type agent struct {
	Options
	doctor
	life     context.Context
	quit     func()
	gateway  *gateway.Gateway
	activity *activity.Log
	recorder activity.Recorder
	sessions sessions
	asks     asks
	lending  lending
	gate0    gate0State
	news     latest.Value[news]
}

var errQuit = errors.New("quit")

// Run runs the agent until the person quits it, which is no error, or until ctx ends. The menu
// needs it to be called on the main goroutine.
func Run(ctx context.Context, options Options) error {
	lock, err := lockHome(options.Home)
	if err != nil {
		return err
	}
	defer lock.Close()
	defer logToFile(options.Home).Close()
	socket, err := options.Home.Socket()
	if err != nil {
		return err
	}
	listener, err := api.Listen(socket)
	if err != nil {
		return fmt.Errorf("opening the control socket: %w", err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	desktop := launchd.HasDesktop(ctx)
	a := newAgent(ctx, options, desktop)
	defer a.recorder.Flush()
	a.quit = func() { stop(errQuit) }
	defer a.supervisor.Start(a.unattended.links.Over(ctx))()
	slog.Info("the agent is running", "version", options.Version, "home", options.Home)
	if !desktop {
		slog.Warn("there is no display, so Chrome runs headless")
	}

	var parts sync.WaitGroup
	parts.Go(func() { stop(api.Serve(ctx, listener, a)) })
	parts.Go(func() { stop(a.port.Serve(ctx)) })
	parts.Go(func() { stop(a.dashboardPort.Serve(ctx)) })
	for _, part := range a.parts() {
		parts.Go(func() { part(ctx) })
	}
	a.showMenu(ctx, desktop)
	<-ctx.Done()
	parts.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errQuit) {
		return fmt.Errorf("the agent has stopped, and Chrome keeps running: %w", err)
	}
	slog.Info("the agent has quit, and Chrome keeps running")
	return nil
}

// parts are the loops that run for as long as the agent does.
func (a *agent) parts() []func(context.Context) {
	return []func(context.Context){
		a.settings.Serve, a.supervisor.Serve, a.followRecord, a.followSessions, a.followConsent, a.informExtension, a.keepAwake, a.keepWatchdog, a.watchHealth, a.logProblems,
		spread(a, a.supervisor.Snapshot.Follow), spread(a, a.port.State.Follow), spread(a, a.dashboardPort.State.Follow), spread(a, a.recordCheck.found.Follow),
	}
}

var errLocked = errors.New("an agent is already running")

// lockHome makes this process the only one that may act on the home's Chrome.
func lockHome(home config.Home) (*flock.Flock, error) {
	lock := flock.New(home.Path(config.AgentLock))
	// An agent that has just been killed holds the lock for a moment longer.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w for %s: see `tabwarden status`, or end it with `tabwarden quit`", errLocked, home)
	} else if err != nil {
		return nil, err
	}
	return lock, nil
}

func newAgent(ctx context.Context, options Options, desktop bool) *agent {
	a := &agent{Options: options, life: ctx, activity: &activity.Log{Path: options.Home.Path(config.ActivityFile)}}
	a.recorder.Log = a.activity
	a.gateway = &gateway.Gateway{
		OnClients: func(session string) { a.sessions.touch(session); a.changed() },
		OnRefusal: func(session, method, why string) { a.record(activity.Refusal(session, method, why)) },
		OnWork:    a.sessions.use, OnActivity: a.record, DownloadFolder: a.downloadFolder, Hidden: a.hiddenFolders,
	}
	a.doctor = newDoctor(&browser.Supervisor{
		Home: options.Home, Mode: browser.Supervising, Headless: !desktop, Gateway: a.gateway,
		BeforeStrip: a.beforeStrip, OnStrip: a.afterStrip,
	})
	a.usePrivateChromes()
	a.askForSites()
	a.port.Handle, a.dashboardPort.Handle = a.gateway.Serve, a.serveDashboard
	a.settings.OnChange = func(now settings.Reading) {
		rules := access.From(now)
		a.gateway.SetRules(rules)
		a.lending.book.Set(rules.Sites)
		a.lending.desk.Review()
		a.changed()
	}
	a.settings.Reload()
	return a
}
