// Package agent wires the parts together, runs them, and publishes one snapshot of their state.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"tabwarden/agent/activity"
	"tabwarden/agent/config"
	"tabwarden/agent/control"
	"tabwarden/agent/gateway"
	"tabwarden/agent/latest"
	"tabwarden/agent/menu"
	"tabwarden/agent/owner"
	"tabwarden/agent/supervisor"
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
	life       context.Context
	quit       func()
	supervisor *supervisor.Supervisor
	gateway    *gateway.Gateway
	activity   *activity.Log
	sessions   sessions
	asks       asks
	gate0      gate0State
	changes    latest.Value[struct{}] // to anything in the status that the supervisor does not hold
}

func (a *agent) changed() { a.changes.Set(struct{}{}) }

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
	listener, err := control.Listen(socket)
	if err != nil {
		return fmt.Errorf("opening the control socket: %w", err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	desktop := launchd.HasDesktop(ctx)
	a := newAgent(ctx, options, desktop)
	a.quit = func() { stop(errQuit) }
	defer a.supervisor.Start(ctx)()
	slog.Info("the agent is running", "version", options.Version, "home", options.Home)
	if !desktop {
		slog.Warn("there is no display, so Chrome runs headless")
	}

	var parts sync.WaitGroup
	parts.Go(func() { stop(control.Serve(ctx, listener, a)) })
	for _, part := range []func(context.Context){a.supervisor.Serve, a.followRecord, a.followSessions, a.informExtension, a.keepAwake} {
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
	a.gateway = &gateway.Gateway{
		OnClients: func(session string) { a.sessions.touch(session); a.changed() },
		OnRefusal: func(session, method, why string) { a.record(activity.Refusal(session, method, why)) },
	}
	a.supervisor = &supervisor.Supervisor{
		Home: options.Home, Mode: supervisor.Supervising, Headless: !desktop, Gateway: a.gateway,
		OnStrip: func(before, after owner.Strip) { a.record(activity.Changes(before, after)...) },
	}
	return a
}

func (a *agent) record(events ...activity.Event) {
	if err := a.activity.Add(events...); err != nil {
		slog.Warn("cannot record activity", "error", err)
	}
}

// showMenu returns when ctx ends, or at once if there is to be no menu.
func (a *agent) showMenu(ctx context.Context, desktop bool) {
	if a.NoMenu {
		return
	}
	err := menu.Available(ctx)
	if err == nil && !desktop && runtime.GOOS == "darwin" {
		err = errors.New("there is no window server")
	}
	if err != nil {
		slog.Warn("running without a menu", "because", err)
		return
	}
	updates := make(chan control.Status)
	go func() {
		for status := range a.follow(ctx) {
			select {
			case updates <- status:
			case <-ctx.Done():
			}
		}
	}()
	menu.Run(ctx, menu.Host{Updates: updates, Setup: a.Setup, Logs: a.Home.Path(config.AgentLog), Do: func(ctx context.Context, action control.Action) error {
		_, err := a.Do(ctx, action)
		return err
	}})
}

// keepAwake keeps the machine awake for as long as the setting is on.
func (a *agent) keepAwake(ctx context.Context) {
	wanted := func(on bool) func(supervisor.Snapshot) bool {
		return func(s supervisor.Snapshot) bool { return s.Config.Agent.KeepAwake == on }
	}
	for ctx.Err() == nil {
		if _, on := a.supervisor.Snapshot.Await(ctx, wanted(true)); !on {
			return
		}
		awake, allowSleep := context.WithCancel(ctx)
		go func() {
			defer allowSleep()
			a.supervisor.Snapshot.Await(ctx, wanted(false))
		}()
		if err := launchd.KeepAwake(awake); err != nil {
			slog.Warn("cannot keep the machine awake", "error", err)
		}
		<-awake.Done()
	}
}
