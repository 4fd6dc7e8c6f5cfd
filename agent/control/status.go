// Package control is the agent's API on its unix socket, and the client of that API.
package control

import (
	"time"

	"tabwarden/agent/health"
)

// Status is one snapshot of the agent. It is never changed once it is published.
type Status struct {
	Ready     bool             `json:"ready"`
	Agent     Process          `json:"agent"`
	Chrome    Chrome           `json:"chrome"`
	Extension Extension        `json:"extension"`
	Tabs      Tabs             `json:"tabs"`
	Sessions  []Session        `json:"sessions"`
	Paused    bool             `json:"paused"` // every session, present and future
	Asks      []Ask            `json:"asks"`
	Gate0     Gate0            `json:"gate0"`
	Problems  []health.Problem `json:"problems"`
}

// Process describes the agent itself. It is zero when the agent is down.
type Process struct {
	PID        int    `json:"pid"`
	Version    string `json:"version"`
	Goroutines int    `json:"goroutines"`
}

// Chrome is the state of the shared Chrome.
type Chrome struct {
	State       string    `json:"state"` // running, starting, stopped, signin, blocked or not_answering
	PID         int       `json:"pid"`
	Version     string    `json:"version,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	KeepRunning bool      `json:"keep_running"`
}

// Extension is the state of our extension.
type Extension struct {
	State string `json:"state"` // ok, unknown, missing, disabled, wrong_path, outdated or not_answering
	ID    string `json:"id"`
	Path  string `json:"path"`
	// Recorded says whether the profile's files list it, which they do up to ten seconds late.
	Recorded bool `json:"recorded"`
}

// Tabs counts the tabs that sessions own, and the person's.
type Tabs struct {
	Owned int `json:"owned"`
	Yours int `json:"yours"`
}

// Session is a name that has tabs or clients, or is paused.
type Session struct {
	Name    string `json:"name"`
	Tabs    int    `json:"tabs"`
	Clients int    `json:"clients"`
	Paused  bool   `json:"paused"`
}

// Ask is a session's request for the person's help.
type Ask struct {
	ID      int       `json:"id"`
	Session string    `json:"session"`
	Message string    `json:"message"`
	Since   time.Time `json:"since"`
}

// Gate0 is the last verdict and today's counts.
type Gate0 struct {
	Last     *Verdict `json:"last"` // nil if there has been no run
	Passes   int      `json:"passes_today"`
	Failures int      `json:"failures_today"`
}

// Verdict is the gist of one run of Gate 0.
type Verdict struct {
	Pass   bool      `json:"pass"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
	// Current is false once the verdict is a minute old, or Chrome has stopped or changed since.
	Current bool `json:"current"`
}
