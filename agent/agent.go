// Package agent builds the parts, starts them and stops them.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser"
	"tabwarden/agent/browser/logout"
	"tabwarden/agent/gate0/lease"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/verdicts"
	"tabwarden/launchd"
)

// Options say how to run the agent.
type Options struct {
	Home    config.Home
	Version string
	NoMenu  bool
	Setup   string // the line that registers tabwarden with Claude Code
}

// agent is the core, with all that only a running agent has.
type agent struct {
	*core
	Options
	board      *server.Board
	gates      lease.Table
	loggingOut logout.Watch
	services
}

// services each run for as long as the agent does, or one of its profiles.
type services []func(context.Context)

func (s *services) run(more ...func(context.Context)) { *s = append(*s, more...) }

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
	api.Perform(&a.mux, func(context.Context, api.Quit) error {
		stop(errQuit)
		return nil
	})
	defer a.closeActivity()
	defer a.startProfiles()()
	slog.Info("the agent is running", "version", options.Version, "home", options.Home)
	if !desktop {
		slog.Warn("there is no display, so Chrome runs headless")
	}

	var running sync.WaitGroup
	running.Go(func() { stop(api.Serve(ctx, listener, &a.mux, a.board)) })
	running.Go(func() { stop(a.gatewayPort.Serve(ctx)) })
	running.Go(func() { stop(a.dashboardPort.Serve(ctx)) })
	for _, service := range a.services {
		running.Go(func() { service(ctx) })
	}
	showMenu(ctx, options, a.client(), desktop)
	<-ctx.Done()
	running.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errQuit) {
		return fmt.Errorf("the agent has stopped, and Chrome keeps running: %w", err)
	}
	slog.Info("the agent has quit, and Chrome keeps running")
	return nil
}

func newAgent(life context.Context, options Options, desktop bool) *agent {
	a := &agent{core: newCore(life, options.Home, browser.Supervising, !desktop), Options: options}
	a.feed.Recorder.Log = a.activity.Log
	a.board = &server.Board{
		Version: a.Version, Settings: a.settings, Profiles: a.profiles, Port: a.gatewayPort, Doctor: a.doctor,
		Asks: a.asks, Chats: a.profiles.Chats, Feed: &a.feed,
		Record: &verdicts.Follower{Home: a.Home, OnChange: a.feed.Changed, Checkup: a.record},
	}
	a.wireProfiles()
	a.wireRecord()
	a.wireUI()
	a.wireMachine()
	a.settings.Reload()
	a.loadProfiles()
	return a
}

// client is the API, for the parts of the agent's own process.
func (a *agent) client() api.Agent {
	return struct {
		api.Caller
		api.Watcher
	}{&a.mux, a.board}
}

// publish has each change to a value show in the status.
func publish[T any](to publisher, value *latest.Value[T]) {
	to.run(func(ctx context.Context) {
		for range value.Follow(ctx) {
			to.changed()
		}
	})
}

// publisher is the agent, or one of its profiles.
type publisher interface {
	run(...func(context.Context))
	changed()
}

func (c *core) changed() { c.feed.Changed() }
