// Package activity keeps a bounded record of which session got and lost which tab, of the
// calls that the gateway refused, and of what pages downloaded or wanted of the person.
package activity

import (
	"time"

	"tabwarden/agent/owner"
	"tabwarden/agent/plain"
)

// Event is one line of the record.
type Event struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Kind    string    `json:"kind"` // opened, given, lost, closed, refused, downloaded or wanted
	Tab     int       `json:"tab,omitempty"`
	URL     string    `json:"url,omitempty"` // with no query or fragment
	Method  string    `json:"method,omitempty"`
	Why     string    `json:"why,omitempty"`  // of a refusal, or what a page wanted of the person
	Path    string    `json:"path,omitempty"` // of a download
}

// Refusal is the event for a call that was refused.
func Refusal(session, method, why string) Event {
	return Event{Session: session, Kind: "refused", Method: plain.Line(method, 100), Why: plain.Line(why, 300)}
}

// Wanted is the event for something that a page in a tab behind wanted of the person, and did not get.
func Wanted(tab owner.Tab, what string) Event {
	return Event{Session: tab.Session(), Kind: "wanted", Tab: tab.ID, URL: plain.Line(plain.Address(tab.URL), 300), Why: plain.Line(what, 300)}
}

// Downloaded is the event for a session's download that has finished.
func Downloaded(session, path string) Event {
	return Event{Session: session, Kind: "downloaded", Path: path}
}

// Changes lists what happened between two readings of the strip.
func Changes(before, after owner.Strip) (events []Event) {
	if before.Tabs == nil {
		return nil // The first reading is no change.
	}
	add := func(session, kind string, tab owner.Tab) {
		events = append(events, Event{Session: session, Kind: kind, Tab: tab.ID, URL: plain.Line(plain.Address(tab.URL), 300)})
	}
	old, now := byID(before), byID(after)
	for _, tab := range before.Tabs {
		switch later, open := now[tab.ID]; {
		case tab.Session() == "":
		case !open:
			add(tab.Session(), "closed", tab)
		case later.Session() != tab.Session():
			add(tab.Session(), "lost", tab)
		}
	}
	for _, tab := range after.Tabs {
		switch {
		case tab.Session() == "" || tab.Session() == old[tab.ID].Session():
		case tab.Origin == owner.Opened && old[tab.ID].Session() == "":
			add(tab.Session(), "opened", tab)
		default:
			add(tab.Session(), "given", tab)
		}
	}
	return events
}

func byID(strip owner.Strip) map[int]owner.Tab {
	tabs := make(map[int]owner.Tab, len(strip.Tabs))
	for _, tab := range strip.Tabs {
		tabs[tab.ID] = tab
	}
	return tabs
}
