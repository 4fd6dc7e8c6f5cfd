// Package port keeps the gateway, and the dashboard, listening on the port that the settings name.
package port

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

const retryEvery = time.Second

// State is how the last attempt to listen went.
type State struct {
	Open     int // the port that is being served, or 0
	Problems []health.Problem
}

// Purpose is what a port is for.
type Purpose struct {
	section string // of config.toml
	taken   health.Kind
	numbers func(settings.Reading) (set, chosen int)
	forget  func(*settings.Store) error // so that another is chosen
}

// The purposes.
var (
	Gateway = Purpose{
		"gateway", health.GatewayPortTaken,
		func(now settings.Reading) (int, int) { return now.Config.Gateway.Port, now.State.GatewayPort },
		func(store *settings.Store) error {
			return store.EditState(func(state *config.State) { state.GatewayPort = 0 })
		},
	}
	Dashboard = Purpose{
		"dashboard", health.DashboardPortTaken,
		func(now settings.Reading) (int, int) { return now.Config.Dashboard.Port, now.Dashboard.Port },
		func(store *settings.Store) error {
			return store.EditDashboard(func(state *config.DashboardState) { state.Port = 0 })
		},
	}
)

// Port is one of the agent's ports. Set its fields before use.
type Port struct {
	For      Purpose
	Settings *settings.Store
	// Handle serves a listener until ctx ends. With none, the port is only tried.
	Handle func(ctx context.Context, listener net.Listener) error

	State latest.Value[State]

	turn   sync.Mutex
	stop   func() // ends Handle, and waits for it
	closed bool
	failed latest.Value[error]
}

// Serve follows the settings until ctx ends, or the listener fails.
func (p *Port) Serve(ctx context.Context) error {
	defer p.close()
	for {
		_, changed := p.Settings.Current.Watch()
		err, failed := p.failed.Watch()
		if err != nil {
			return fmt.Errorf("serving the %s: %w", p.For.section, err)
		}
		var retry <-chan time.Time
		if problems, _ := p.Examine(ctx); problems != nil {
			retry = time.After(retryEvery)
		}
		select {
		case <-changed:
		case <-failed:
		case <-retry:
		case <-ctx.Done():
			return nil
		}
	}
}

// Problems lists what was wrong at the last attempt.
func (p *Port) Problems() []health.Problem { return p.State.Get().Problems }

// Examine listens on the right port if it does not already, and lists what is wrong.
func (p *Port) Examine(context.Context) ([]health.Problem, error) {
	p.turn.Lock()
	defer p.turn.Unlock()
	now := p.Settings.Current.Get()
	set, chosen := p.For.numbers(now)
	number := cmp.Or(set, chosen)
	if p.closed || !now.Known() || p.State.Get().Open == number {
		return nil, nil
	}
	p.stopServing()
	var state State
	switch listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(number)); {
	case resources.Exhausted(err):
		state.Problems = []health.Problem{health.OutOfDescriptors.With()}
	case err != nil:
		state.Problems = []health.Problem{p.For.taken.OfPort(set, "port under ["+p.For.section+"]").With(number)}
	case p.Handle == nil:
		_ = listener.Close()
	default:
		state.Open = number
		p.startServing(listener)
	}
	p.State.Set(state)
	return state.Problems, nil
}

// Repair moves to another port, if this one is taken and the person did not choose it.
func (p *Port) Repair(ctx context.Context, code string) ([]string, error) {
	examine := func() []health.Problem {
		problems, _ := p.Examine(ctx)
		return problems
	}
	return health.RepairEach(code, examine, func(string) (string, error) {
		return "chose another port", p.For.forget(p.Settings)
	})
}

func (p *Port) startServing(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan struct{})
	go func() {
		defer close(served)
		p.failed.Set(p.Handle(ctx, listener))
	}()
	p.stop = func() { cancel(); <-served }
}

func (p *Port) stopServing() {
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
}

func (p *Port) close() {
	p.turn.Lock()
	defer p.turn.Unlock()
	p.stopServing()
	p.closed = true
	p.State.Set(State{})
}
