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
	Profiles *Profiles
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
	now, all := b.Settings.Current.Get(), b.Profiles.All()
	names, each := make([]string, len(all)), make([]model.Status, len(all))
	for i, p := range all {
		seen := p.Browser.Snapshot.Get()
		seen.State, seen.Chrome = now.State, p.Browser.Gauged(seen.Chrome)
		seen.Ready = seen.Ready && b.Port.State.Get().Open != 0
		names[i], each[i] = p.Name, summarise(seen, b.presence(p))
	}
	status := withChoices(combine(names, each, func(session string) string { return b.Profiles.Of(session).Name }), now.Choices)
	status.Problems = b.Doctor.Problems()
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
				p, err := b.Profiles.Named(watch.Profile)
				if err != nil {
					p = b.Profiles.Of(watch.Chat)
				}
				update.Status = update.Status.In(p.Name)
				update.Tabs, update.LastUsed = p.Browser.Snapshot.Get().Strip.Of(watch.Chat), p.Gateway.LastUsed(watch.Chat)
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
func (b *Board) presence(p *Profile) map[string]model.Session {
	present := map[string]model.Session{}
	for name, clients := range p.Gateway.Clients() {
		present[name] = model.Session{Clients: clients, Working: p.Gateway.Working(name)}
	}
	for name, tabs := range p.Gateway.Private.Counts() {
		session := present[name]
		session.Private = tabs
		present[name] = session
	}
	for _, watch := range b.Chats.live.Get() {
		if p == b.Profiles.Default() { // They are counted once.
			session := present[watch.Chat]
			session.Chats++
			present[watch.Chat] = session
		}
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
	settings, err := home.Config()
	if err != nil {
		seen.Problems = append(seen.Problems, health.BadConfig.With(err))
	}
	_ = config.ReadJSON(home.Path(config.StateFile), &seen.State) // `doctor` reports a file that is corrupt.
	choices, _ := home.SiteChoices()
	names := home.Profiles()
	each := slices.Repeat([]model.Status{summarise(seen, nil)}, len(names))
	status := withChoices(combine(names, each, settings.ProfileOf), choices)
	status.Gate0 = verdicts.Digest(ctx, home, status)
	return status
}

func withChoices(status model.Status, choices config.SiteChoices) model.Status {
	status.Grants, status.KeptOff = choices.Grants(), append([]string{}, choices.KeptOff...)
	status.Confirm = append([]string{}, choices.Confirm...)
	return status
}

// combine makes one status of each profile's, of which the default one's is first.
func combine(names []string, each []model.Status, profileOf func(session string) string) model.Status {
	status := each[0]
	if len(each) == 1 {
		return status
	}
	status.Tabs = model.TabCounts{}
	sessions := map[string]model.Session{}
	for i, one := range each {
		status.Profiles = append(status.Profiles, model.Profile{
			Name: names[i], Ready: one.Ready, Chrome: one.Chrome, Extension: one.Extension, Tabs: one.Tabs, Restarts: one.Restarts,
		})
		status.Tabs = model.TabCounts{Owned: status.Tabs.Owned + one.Tabs.Owned, Yours: status.Tabs.Yours + one.Tabs.Yours}
		for _, session := range one.Sessions {
			sum := sessions[session.Name]
			session.Tabs, session.Private = session.Tabs+sum.Tabs, session.Private+sum.Private
			session.Clients, session.Chats, session.Working = session.Clients+sum.Clients, session.Chats+sum.Chats, session.Working || sum.Working
			session.Profile = cmp.Or(sum.Profile, profileOf(session.Name))
			sessions[session.Name] = session
		}
	}
	status.Sessions = slices.AppendSeq([]model.Session{}, maps.Values(sessions))
	slices.SortStableFunc(status.Sessions, func(a, b model.Session) int { return byName(a.Name, b.Name) })
	return status
}

func byName(a, b string) int { return cmp.Or(natural.Compare(a, b), cmp.Compare(a, b)) }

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
	slices.SortStableFunc(names, byName)
	for _, name := range slices.Compact(names) {
		session := present[name]
		session.Name, session.Tabs = name, tabs[name]
		session.Paused = seen.State.PausedAll || slices.Contains(seen.State.Paused, name)
		session.TakenOver = !seen.State.PausedAll && slices.Contains(seen.State.TakenOver, name)
		status.Sessions = append(status.Sessions, session)
	}
	return status
}
