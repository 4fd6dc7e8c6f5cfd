package model

import (
	"slices"
	"time"

	"tabwarden/agent/model/health"
)

// Status is one snapshot of the agent. It is never changed once it is published.
type Status struct {
	Ready     bool             `json:"ready"`
	Agent     Process          `json:"agent"`
	Chrome    Chrome           `json:"chrome"`
	Extension Extension        `json:"extension"`
	Tabs      TabCounts        `json:"tabs"`
	Sessions  []Session        `json:"sessions"`
	Paused    bool             `json:"paused"`     // every session, present and future
	OwnWindow bool             `json:"own_window"` // sessions' groups are kept in a window of their own
	Asks      []Ask            `json:"asks"`
	Grants    []Grant          `json:"grants"`
	KeptOff   []string         `json:"kept_off"` // the sites that "Keep agents off this site" has closed
	Confirm   []string         `json:"confirm"`  // those of "Ask before agents change anything here"
	Gate0     Gate0            `json:"gate0"`
	Restarts  Restarts         `json:"unplanned_restarts"`
	Problems  []health.Problem `json:"problems"`
	// Profiles is empty unless there are named ones. Ready, Chrome, Extension and Restarts are the default one's.
	Profiles []Profile `json:"profiles,omitempty"`
}

// Process describes the agent itself. It is zero when the agent is down.
type Process struct {
	PID        int    `json:"pid"`
	Version    string `json:"version"`
	Goroutines int    `json:"goroutines"`
}

// TabCounts counts the tabs that sessions own, and the person's.
type TabCounts struct {
	Owned int `json:"owned"`
	Yours int `json:"yours"`
}

// Session is a name that has tabs, clients or a live chat, or is paused.
type Session struct {
	Name    string `json:"name"`
	Profile string `json:"profile,omitempty"` // if there are several
	Tabs    int    `json:"tabs"`
	Clients int    `json:"clients"`
	Paused  bool   `json:"paused"`
	Chats   int    `json:"chats"`   // live ones, whether or not they have browsed
	Private int    `json:"private"` // tabs in its private Chrome, which are not among Tabs
	Working bool   `json:"working"` // a client has acted in the last few seconds
	// TakenOver says that it is paused only while the person works in its tab from the dashboard.
	TakenOver bool `json:"taken_over,omitempty"`
}

// Ask is a session's request for the person's help.
type Ask struct {
	ID      int       `json:"id"`
	Session string    `json:"session"`
	Message string    `json:"message"`
	Since   time.Time `json:"since"`
	Site    string    `json:"site,omitempty"`  // that it asks to use; such an ask is answered yes or no
	Write   *Write    `json:"write,omitempty"` // that it asks to send to Site
	// The tab that it is about, if any. A private tab has only a Target, and cannot be shown.
	Tab    int    `json:"tab,omitempty"`
	Target string `json:"target,omitempty"`
}

// Grant is the person's yes to a session's use of a site.
type Grant struct {
	Session string    `json:"session"`
	Site    string    `json:"site"`
	Until   time.Time `json:"until"`            // at the latest
	Writes  string    `json:"writes,omitempty"` // the kind of write that it is for, if it is not for the site's use
}

// May says what a yes allows.
func (g Grant) May() string {
	if g.Writes != "" {
		return "send " + g.Site + " writes like " + g.Writes
	}
	return "use " + g.Site
}

// Idle says whether Chrome is ready, and no session has a client or awaits the person.
func (s Status) Idle() bool {
	return s.Ready && len(s.Asks) == 0 && !slices.ContainsFunc(s.Sessions, func(s Session) bool { return s.Clients > 0 })
}
