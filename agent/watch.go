package agent

import (
	"context"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
)

// maxRecent is how many events a watcher may fall behind by, and still get them all.
const maxRecent = 512

// news is what has happened lately. It changes whenever anything in the status may have.
type news struct {
	recent []activity.Event
	total  int          // events since the agent started
	chats  []*api.Watch // the live ones, oldest first
}

// changed tells every watcher to look at the status again.
func (a *agent) changed() { a.news.Update(func(*news) {}) }

// record adds events to the activity record, and tells every watcher.
func (a *agent) record(events ...activity.Event) {
	if len(events) == 0 {
		return
	}
	for i := range events {
		events[i].Version, events[i].Time = 1, time.Now()
	}
	a.recorder.Record(events...)
	a.news.Update(func(n *news) {
		n.recent = slices.Concat(n.recent[max(0, len(n.recent)-maxRecent):], events)
		n.total += len(events)
	})
}

// beforeStrip records new tabs ahead of the gateway, which records their first pages.
func (a *agent) beforeStrip(before, after model.Strip) {
	a.grantHandovers(before, after)
	a.record(slices.DeleteFunc(activity.Changes(before, after), func(e activity.Event) bool { return !isOpening(e) })...)
}

func (a *agent) afterStrip(before, after model.Strip) {
	a.record(slices.DeleteFunc(activity.Changes(before, after), isOpening)...)
}

func isOpening(e activity.Event) bool { return e.Kind == "opened" }

// Watch yields the status now, and after each change.
func (a *agent) Watch(ctx context.Context, watch api.Watch) iter.Seq2[api.Update, error] {
	return func(yield func(api.Update, error) bool) {
		if watch.Chat != "" {
			if err := model.CheckName(watch.Chat); err != nil {
				yield(api.Update{}, err)
				return
			}
			defer a.listChat(&watch)()
		}
		if watch.Standings {
			defer a.keepStandings(ctx)()
		}
		told := a.news.Get().total
		for n := range a.news.Follow(ctx) {
			update := api.Update{Status: a.status(), Events: n.recent[max(0, len(n.recent)-(n.total-told)):]}
			if watch.Chat != "" {
				update.Tabs, update.LastUsed = a.supervisor.Snapshot.Get().Strip.Of(watch.Chat), a.gateway.LastUsed(watch.Chat)
			}
			if watch.Standings {
				update.Standings = a.gate0.standings.Get()
			}
			if told = n.total; !yield(update, nil) {
				return
			}
		}
	}
}

func (a *agent) listChat(chat *api.Watch) (unlist func()) {
	a.news.Update(func(n *news) { n.chats = append(slices.Clip(n.chats), chat) })
	return func() {
		a.news.Update(func(n *news) {
			n.chats = slices.DeleteFunc(slices.Clone(n.chats), func(other *api.Watch) bool { return other == chat })
		})
	}
}

// downloadFolder is where a session's newest chat wants its downloads, or "".
func (a *agent) downloadFolder(session string) string {
	for _, chat := range slices.Backward(a.news.Get().chats) {
		if chat.Chat == session && filepath.IsAbs(chat.Downloads) {
			return chat.Downloads
		}
	}
	return ""
}

// follow yields the status now and after each change.
func (a *agent) follow(ctx context.Context) iter.Seq[model.Status] {
	return func(yield func(model.Status) bool) {
		for range a.news.Follow(ctx) {
			if !yield(a.status()) {
				return
			}
		}
	}
}

// spread tells every watcher of each change to one of the agent's parts.
func spread[T any](a *agent, follow func(context.Context) iter.Seq[T]) func(context.Context) {
	return func(ctx context.Context) {
		for range follow(ctx) {
			a.changed()
		}
	}
}
