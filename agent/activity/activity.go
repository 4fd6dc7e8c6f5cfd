// Package activity keeps a bounded record of which session got and lost which tab, and of the
// calls that the gateway refused.
package activity

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"tabwarden/agent/owner"
	"tabwarden/agent/plain"
)

// maxFile is the size at which the file becomes the older of two.
const maxFile = 1 << 20

// Event is one line of the record.
type Event struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Kind    string    `json:"kind"` // opened, given, lost, closed or refused
	Tab     int       `json:"tab,omitempty"`
	URL     string    `json:"url,omitempty"` // with no query or fragment
	Method  string    `json:"method,omitempty"`
	Why     string    `json:"why,omitempty"`
}

// Refusal is the event for a call that was refused.
func Refusal(session, method, why string) Event {
	return Event{Session: session, Kind: "refused", Method: plain.Line(method, 100), Why: plain.Line(why, 300)}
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

// Log is the record in a file. Only the agent writes it.
type Log struct {
	Path string
	mu   sync.Mutex
}

// Add stamps events and appends them.
func (l *Log) Add(events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	// Each line starts with its break, so one that a full disk has cut short spoils no other.
	var lines []byte
	for _, event := range events {
		event.Version, event.Time = 1, time.Now()
		line, err := json.Marshal(event)
		if err != nil {
			return err
		}
		lines = append(append(lines, '\n'), line...)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := os.Stat(l.Path); err == nil && info.Size() >= maxFile {
		if err := os.Rename(l.Path, l.Path+".1"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(l.Path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// Read returns the latest events of a session, or of all if it is "", oldest first. A limit of 0 is none.
func (l *Log) Read(session string, limit int) ([]Event, error) {
	events := []Event{}
	for _, path := range []string{l.Path + ".1", l.Path} {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var event Event
			if json.Unmarshal(line, &event) == nil && (session == "" || event.Session == session) {
				events = append(events, event)
			}
		}
	}
	if limit > 0 && len(events) > limit {
		events = events[len(events)-limit:]
	}
	return events, nil
}
