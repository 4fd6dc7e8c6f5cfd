// Package server carries out the verbs of the API, and makes its status, from the parts beneath it.
package server

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/maruel/natural"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway"
	"tabwarden/agent/gateway/port"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/record/verdicts"
	"tabwarden/extension"
)

// Board makes the status. It is an api.Watcher.
type Board struct {
	Version  string
	Settings *settings.Store
	Browser  *browser.Browser
	Gateway  *gateway.Gateway
	Port     *port.Port // the gateway's
	Doctor   *Doctor
	Asks     *Asks
	Chats    *Chats
	Record   *verdicts.Follower
	Feed     *activity.Feed
}

// Status is Now, with the record of verdicts read afresh.
func (b *Board) Status(ctx context.Context) (model.Status, error) {
	b.Record.Read(ctx)
	return b.Now(), nil
}

// Now is the status as it was last seen. It never waits.
func (b *Board) Now() model.Status {
	seen, now := b.Browser.Snapshot.Get(), b.Settings.Current.Get()
	seen.State, seen.Problems = now.State, b.Doctor.Problems()
	seen.Ready = seen.Ready && b.Port.State.Get().Open != 0
	seen.Chrome = b.Browser.Gauged(seen.Chrome)
	status := withChoices(summarise(seen, b.presence()), now.Choices)
	status.Agent = model.Process{PID: os.Getpid(), Version: b.Version, Goroutines: runtime.NumGoroutine()}
	status.OwnWindow = now.Config.Strip.Window == "own"
	status.Asks = b.Asks.list()
	status.Gate0 = b.Record.Digest(status)
	return status
}

// Watch yields the status now, and after each change.
func (b *Board) Watch(ctx context.Context, watch api.Watch) iter.Seq2[api.Update, error] {
	return func(yield func(api.Update, error) bool) {
		if watch.Chat != "" {
			if err := model.CheckName(watch.Chat); err != nil {
				yield(api.Update{}, err)
				return
			}
			defer b.Chats.list(&watch)()
		}
		if watch.Standings {
			b.Record.Read(ctx) // The first update must have them.
		}
		for events := range b.Feed.Follow(ctx) {
			update := api.Update{Status: b.Now(), Events: events}
			if watch.Chat != "" {
				update.Tabs, update.LastUsed = b.Browser.Snapshot.Get().Strip.Of(watch.Chat), b.Gateway.LastUsed(watch.Chat)
			}
			if watch.Standings {
				update.Standings = b.Record.Standings()
			}
			if !yield(update, nil) {
				return
			}
		}
	}
}

// presence describes the sessions that have clients, chats or private tabs, apart from their names, tabs and pauses.
func (b *Board) presence() map[string]model.Session {
	present := map[string]model.Session{}
	for name, clients := range b.Gateway.Clients() {
		present[name] = model.Session{Clients: clients, Working: b.Gateway.Working(name)}
	}
	for name, tabs := range b.Gateway.Private.Counts() {
		session := present[name]
		session.Private = tabs
		present[name] = session
	}
	for _, watch := range b.Chats.live.Get() {
		session := present[watch.Chat]
		session.Chats++
		present[watch.Chat] = session
	}
	return present
}

// StatusWhileDown is what can be said of the home without the agent, and without asking Chrome.
func StatusWhileDown(ctx context.Context, home config.Home) model.Status {
	seen := browser.Snapshot{
		Chrome:    model.Chrome{}.In(model.ChromeUnknown),
		Extension: model.Extension{ID: extension.ID, Path: home.Path(config.ExtensionDir)},
		Problems:  []health.Problem{health.AgentDown.With()},
	}
	if _, err := home.Config(); err != nil {
		seen.Problems = append(seen.Problems, health.BadConfig.With(err))
	}
	_ = config.ReadJSON(home.Path(config.StateFile), &seen.State) // `doctor` reports a file that is corrupt.
	choices, _ := home.SiteChoices()
	status := withChoices(summarise(seen, nil), choices)
	status.Gate0 = verdicts.Digest(ctx, home, status)
	return status
}

func withChoices(status model.Status, choices config.SiteChoices) model.Status {
	status.Grants, status.KeptOff = choices.Grants(), append([]string{}, choices.KeptOff...)
	status.Confirm = append([]string{}, choices.Confirm...)
	return status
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
		session.TakenOver = !seen.State.PausedAll && slices.Contains(seen.State.TakenOver, name)
		status.Sessions = append(status.Sessions, session)
	}
	return status
}
