package agent

import (
	"cmp"
	"context"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/maruel/natural"

	"tabwarden/agent/browser"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

// Status returns the snapshot, with the record of verdicts read afresh.
func (a *agent) Status(ctx context.Context) (model.Status, error) {
	a.readRecord(ctx)
	return a.status(), nil
}

func (a *agent) status() model.Status {
	seen := a.supervisor.Snapshot.Get()
	now := a.settings.Current.Get()
	seen.Config, seen.State, seen.Problems = now.Config, now.State, a.problems()
	seen.Ready = seen.Ready && a.port.State.Get().Open != 0
	seen.Chrome = a.gauged(seen.Chrome)
	status := withChoices(summarise(seen, a.presence()), now.Choices)
	status.Agent = model.Process{PID: os.Getpid(), Version: a.Version, Goroutines: runtime.NumGoroutine()}
	status.OwnWindow = now.Config.Strip.Window == "own"
	status.Asks = a.allAsks()
	status.Gate0 = a.gate0.digest(status)
	return status
}

// presence describes the sessions that have clients, chats or private tabs, apart from their names, tabs and pauses.
func (a *agent) presence() map[string]model.Session {
	present := map[string]model.Session{}
	for name, clients := range a.gateway.Clients() {
		present[name] = model.Session{Clients: clients, Working: a.gateway.Working(name)}
	}
	for name, tabs := range a.gateway.Private.Counts() {
		session := present[name]
		session.Private = tabs
		present[name] = session
	}
	for _, watch := range a.news.Get().chats {
		session := present[watch.Chat]
		session.Chats++
		present[watch.Chat] = session
	}
	return present
}

func summarise(seen browser.Snapshot, present map[string]model.Session) model.Status {
	status := model.Status{
		Ready: seen.Ready, Restarts: seen.Restarts, Chrome: seen.Chrome, Extension: seen.Extension, Paused: seen.State.PausedAll,
		Sessions: []model.Session{}, Asks: []model.Ask{}, Problems: append([]health.Problem{}, seen.Problems...),
	}
	if status.Chrome.State == "" {
		status.Chrome = status.Chrome.In(model.ChromeStarting)
	}
	status.Extension.State = cmp.Or(status.Extension.State, "unknown")
	tabs := map[string]int{}
	for _, tab := range seen.Strip.Tabs {
		tabs[tab.Session()]++
	}
	status.Tabs = model.TabCounts{Owned: len(seen.Strip.Tabs) - tabs[""], Yours: tabs[""]}
	names := slices.Concat(seen.Strip.Sessions(), slices.Collect(maps.Keys(present)), seen.State.Paused)
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(natural.Compare(a, b), cmp.Compare(a, b)) })
	for _, name := range slices.Compact(names) {
		session := present[name]
		session.Name, session.Tabs = name, tabs[name]
		session.Paused = seen.State.PausedAll || slices.Contains(seen.State.Paused, name)
		status.Sessions = append(status.Sessions, session)
	}
	return status
}
