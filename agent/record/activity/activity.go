// Package activity keeps the record of what the sessions did: their tabs, pages, clicks and writes, their files
// and cookies, and what was kept from them. Outside its pictures it holds no typed text, body, cookie value or query.
package activity

import (
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
)

// Event is one line of the record.
type Event struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	// Kind is opened, given, lost, closed, visited, did, sent, downloaded, uploaded, cookies, wanted, refused, blocked or answered.
	Kind    string `json:"kind"`
	Tab     int    `json:"tab,omitempty"`
	URL     string `json:"url,omitempty"`  // with no query or fragment
	Site    string `json:"site,omitempty"` // of an answer or a download; of cookies, all of them, with commas between
	Method  string `json:"method,omitempty"`
	Why     string `json:"why,omitempty"`     // of a refusal or a block; or what a page wanted, the answer, the use of cookies, or why a write has no status
	Path    string `json:"path,omitempty"`    // of a download or an upload
	Private bool   `json:"private,omitempty"` // it happened in the session's private Chrome

	Name      string `json:"name,omitempty"`      // that a site gave a download
	Action    string `json:"action,omitempty"`    // that a session did: click, choice or typing
	Label     string `json:"label,omitempty"`     // of the control that was used, or that led to a write
	Status    int    `json:"status,omitempty"`    // of the first answer to a write
	Telemetry bool   `json:"telemetry,omitempty"` // the write is a beacon, or looks like another site's telemetry
	Picture   int64  `json:"picture,omitempty"`   // of the tab at the action that led to a write: see Log.Picture

	// Count is how many times it happened, in the kinds that are folded. If that is more than once, it was from First until Time.
	Count int       `json:"count,omitempty"`
	First time.Time `json:"first,omitzero"`

	row int64 // in the file, once it has been listed
}

// Refusal is the event for a call that was refused.
func Refusal(session, method, why string) Event {
	return Event{Session: session, Kind: "refused", Method: plain.Line(method, 100), Why: plain.Line(why, 300)}
}

// Wanted is the event for something that a page in a tab behind wanted of the person, and did not get.
func Wanted(tab model.Tab, what string) Event {
	return Event{Session: tab.Session(), Kind: "wanted", Tab: tab.ID, URL: address(tab.URL), Why: plain.Line(what, 300)}
}

// Changes lists what happened between two readings of the strip.
func Changes(before, after model.Strip) (events []Event) {
	if before.Tabs == nil {
		return nil // The first reading is no change.
	}
	add := func(session, kind string, tab model.Tab) {
		events = append(events, Event{Session: session, Kind: kind, Tab: tab.ID, URL: address(tab.URL)})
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
		case tab.Origin == model.Opened && old[tab.ID].Session() == "":
			add(tab.Session(), "opened", tab)
		default:
			add(tab.Session(), "given", tab)
		}
	}
	return events
}

func byID(strip model.Strip) map[int]model.Tab {
	tabs := make(map[int]model.Tab, len(strip.Tabs))
	for _, tab := range strip.Tabs {
		tabs[tab.ID] = tab
	}
	return tabs
}
