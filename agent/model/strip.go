package model

import (
	"cmp"
	"slices"
)

// Origin says how an owned tab came to its session.
type Origin string

// A tab that was already in its group when the extension loaded has neither origin.
const (
	Opened Origin = "opened" // by the session, or by one of its pages
	Given  Origin = "given"  // by the person
)

// Tab is one tab of the strip.
type Tab struct {
	ID       int    `json:"id"`
	Target   string `json:"target"`  // its DevTools page target
	Window   int    `json:"window"`  // its window's id
	Index    int    `json:"index"`   // its place in the window, from 0
	Active   bool   `json:"active"`  // whether its window shows it
	Watched  bool   `json:"watched"` // it is the active tab of the window that has the keyboard
	Pinned   bool   `json:"pinned"`
	Unloaded bool   `json:"unloaded"` // discarded, or restored and not yet shown
	Adrift   bool   `json:"adrift"`   // it draws nothing until it has been shown
	Title    string `json:"title"`
	URL      string `json:"url"`
	Bound    string `json:"bound,omitempty"` // the address that it is on its way to
	Empty    bool   `json:"empty,omitempty"` // it has no page yet, not even a restored one
	Group    Group  `json:"group,omitzero"`  // zero if it is in none
	Origin   Origin `json:"origin,omitempty"`
	// A page that changes its title hundreds of times a second slows all of Chrome.
	Flooding bool `json:"flooding,omitempty"`
	// Profile is set in a list that spans several, since each Chrome numbers its own tabs and windows.
	Profile string `json:"profile,omitempty"`
}

// Heading is the address that the tab shows, or is about to. After a crash Chrome sends tabs to each
// other's addresses, and that takes as long as the site does.
func (t Tab) Heading() string { return cmp.Or(t.Bound, t.URL) }

// Session names the tab's owner, or "" if it is the person's.
func (t Tab) Session() string { return t.Group.Session() }

// Strip is every tab of every window at one moment. It is never changed once it is shared.
type Strip struct {
	Tabs          []Tab `json:"tabs"`           // window by window, left to right
	FocusedWindow int   `json:"focused_window"` // the last focused window, or 0 if there is none
}

// Front is the active tab of the last focused window.
func (s Strip) Front() (Tab, bool) {
	return s.find(func(t Tab) bool { return t.Active && t.Window == s.FocusedWindow })
}

// Tab finds a tab by its id.
func (s Strip) Tab(id int) (Tab, bool) {
	return s.find(func(t Tab) bool { return t.ID == id })
}

// Of lists a session's tabs.
func (s Strip) Of(session string) []Tab {
	var tabs []Tab
	for _, tab := range s.Tabs {
		if tab.Session() == session {
			tabs = append(tabs, tab)
		}
	}
	return tabs
}

func (s Strip) find(match func(Tab) bool) (Tab, bool) {
	for _, tab := range s.Tabs {
		if match(tab) {
			return tab, true
		}
	}
	return Tab{}, false
}

// Sessions lists the sessions that own tabs, by name.
func (s Strip) Sessions() []string {
	var names []string
	for _, tab := range s.Tabs {
		if session := tab.Session(); session != "" {
			names = append(names, session)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Private is the origin of a tab in its session's private Chrome. Such a tab is in no strip, and has no id.
const Private Origin = "private"
