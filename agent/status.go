package agent

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"os"
	"runtime"
	"slices"

	"tabwarden/agent/control"
	"tabwarden/agent/health"
	"tabwarden/agent/supervisor"
)

// Status returns the snapshot, with the record of verdicts read afresh.
func (a *agent) Status(ctx context.Context) (control.Status, error) {
	a.readRecord(ctx)
	return a.status(), nil
}

// follow yields the status now and after each change.
func (a *agent) follow(ctx context.Context) iter.Seq[control.Status] {
	return func(yield func(control.Status) bool) {
		for {
			_, checked := a.supervisor.Snapshot.Watch()
			_, changed := a.changes.Watch()
			if !yield(a.status()) {
				return
			}
			select {
			case <-checked:
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (a *agent) status() control.Status {
	seen := a.supervisor.Snapshot.Get()
	status := summarise(seen, a.gateway.Clients())
	status.Agent = control.Process{PID: os.Getpid(), Version: a.Version, Goroutines: runtime.NumGoroutine()}
	status.Asks = a.asks.list()
	status.Gate0 = a.gate0.digest(status)
	return status
}

func summarise(seen supervisor.Snapshot, clients map[string]int) control.Status {
	status := control.Status{
		Ready: seen.Ready, Chrome: seen.Chrome, Extension: seen.Extension, Paused: seen.State.PausedAll,
		Sessions: []control.Session{}, Asks: []control.Ask{}, Problems: append([]health.Problem{}, seen.Problems...),
	}
	status.Chrome.State = cmp.Or(status.Chrome.State, "starting")
	status.Extension.State = cmp.Or(status.Extension.State, "unknown")
	tabs := map[string]int{}
	for _, tab := range seen.Strip.Tabs {
		tabs[tab.Session()]++
	}
	status.Tabs = control.Tabs{Owned: len(seen.Strip.Tabs) - tabs[""], Yours: tabs[""]}
	names := slices.Concat(seen.Strip.Sessions(), slices.Collect(maps.Keys(clients)), seen.State.Paused)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		paused := seen.State.PausedAll || slices.Contains(seen.State.Paused, name)
		status.Sessions = append(status.Sessions, control.Session{Name: name, Tabs: tabs[name], Clients: clients[name], Paused: paused})
	}
	return status
}
