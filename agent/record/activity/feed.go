package activity

import (
	"context"
	"iter"
	"slices"
	"time"

	"tabwarden/agent/model/latest"
)

// maxRecent is how many events a follower may fall behind by, and still get them all.
const maxRecent = 512

// Feed records events, and tells those who follow it of them and of any other change in the agent.
type Feed struct {
	Recorder Recorder

	news latest.Value[news]
}

type news struct {
	recent []Event
	total  int // since the agent started
}

// Changed tells every follower to look at the status again.
func (f *Feed) Changed() { f.news.Update(func(*news) {}) }

// Record adds events to the record, and tells every follower.
func (f *Feed) Record(events ...Event) {
	if len(events) == 0 {
		return
	}
	for i := range events {
		events[i].Version, events[i].Time = 1, time.Now()
	}
	f.Recorder.Record(events...)
	f.news.Update(func(n *news) {
		n.recent = slices.Concat(n.recent[max(0, len(n.recent)-maxRecent):], events)
		n.total += len(events)
	})
}

// Follow yields at once, and after each change with the events since it last did, until ctx ends.
func (f *Feed) Follow(ctx context.Context) iter.Seq[[]Event] {
	return func(yield func([]Event) bool) {
		told := f.news.Get().total
		for n := range f.news.Follow(ctx) {
			events := n.recent[max(0, len(n.recent)-(n.total-told)):]
			told = n.total
			if !yield(events) {
				return
			}
		}
	}
}

// NextChange returns a channel that is closed at the next change.
func (f *Feed) NextChange() <-chan struct{} {
	_, changed := f.news.Watch()
	return changed
}
