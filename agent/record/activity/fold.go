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
	return slices.Contains([]string{"visited", "uploaded", "cookies", "wanted", "refused", "blocked"}, e.Kind)
}

// gist is what an event has in common with its repeats.
func (e Event) gist() Event {
	e.Version, e.Time, e.First, e.Count = 0, time.Time{}, time.Time{}, 0
	return e
}

// after returns the event as one that also stands for an earlier one.
func (e Event) after(earlier Event) Event {
	if earlier.Count > 0 {
		e.Count, e.First = e.Count+earlier.Count, cmp.Or(earlier.First, earlier.Time)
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

// fold joins each event with its repeats, in the place of the last. Lines from before the record
// counted repeats have no count, and stay as they are.
func fold(events []Event) []Event {
	latest := map[Event]int{}
	for i, event := range events {
		if event.Count == 0 {
			continue
		}
		at, seen := latest[event.lane()]
		if earlier := events[at]; seen && earlier.gist() == event.gist() && event.Time.Sub(earlier.Time) <= foldGap {
			events[i], events[at] = event.after(earlier), Event{}
		}
		latest[event.lane()] = i
	}
	return slices.DeleteFunc(events, func(e Event) bool { return e == Event{} })
}
