package activity

import (
	"cmp"
	"slices"
	"time"
)

// foldGap is the longest wait after which something that happens again is still a repeat.
const foldGap = time.Hour

// repeats says whether events of this kind are folded. Each change of a tab's owner, each download and each answer is news.
func (e Event) repeats() bool {
	return slices.Contains([]string{"visited", "did", "sent", "uploaded", "cookies", "wanted", "refused", "blocked"}, e.Kind)
}

// isStep says whether the event is one that a replay must show each time, and so is folded only in a flood.
func (e Event) isStep() bool {
	return e.Kind == "did" || e.Kind == "sent" && (e.Label != "" || e.Picture != 0)
}

func (e Event) began() time.Time { return cmp.Or(e.First, e.Time) }

// gist is what an event has in common with its repeats.
func (e Event) gist() Event {
	e.Version, e.Time, e.First, e.Count, e.row = 0, time.Time{}, time.Time{}, 0, 0
	return e
}

// after returns the event as one that also stands for an earlier one.
func (e Event) after(earlier Event) Event {
	if earlier.Count > 0 {
		e.Count, e.First = e.Count+earlier.Count, earlier.began()
	}
	return e
}

// lane is the same for the events that may end each other's runs. A visit repeats only the last one
// in its tab, so that the way through a site can be followed.
func (e Event) lane() Event {
	if e.Kind == "visited" {
		e.URL = ""
	}
	return e.gist()
}
