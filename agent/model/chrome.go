package model

import (
	"slices"
	"time"
)

// ChromeState says what the shared Chrome is doing.
type ChromeState string

// Chrome's states.
const (
	ChromeRunning      ChromeState = "running"
	ChromeStarting     ChromeState = "starting"
	ChromeStopped      ChromeState = "stopped"       // and not wanted
	ChromeClosed       ChromeState = "closed"        // a named profile's, until it is next needed
	ChromeSigningIn    ChromeState = "signin"        // running for the person alone, with no pipe
	ChromeBlocked      ChromeState = "blocked"       // by a problem
	ChromeNotAnswering ChromeState = "not_answering" // frozen
	ChromeUnknown      ChromeState = "unknown"       // as the agent is down
)

// Chrome is the state of the shared Chrome.
type Chrome struct {
	State       string    `json:"state"` // a ChromeState: test it with Is, and change it with In
	PID         int       `json:"pid"`
	Version     string    `json:"version,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	KeepRunning bool      `json:"keep_running"`
	Update      string    `json:"update,omitempty"`       // the version on disk, if it is newer than the one that runs
	Memory      uint64    `json:"memory_bytes,omitempty"` // of all its processes, roughly
}

// Is says whether Chrome is in one of the states.
func (c Chrome) Is(states ...ChromeState) bool { return slices.Contains(states, ChromeState(c.State)) }

// In is the same Chrome in another state.
func (c Chrome) In(state ChromeState) Chrome {
	c.State = string(state)
	return c
}

// Extension is the state of our extension.
type Extension struct {
	State string `json:"state"` // ok, unknown, missing, disabled, wrong_path, outdated or not_answering
	ID    string `json:"id"`
	Path  string `json:"path"`
	// Recorded says whether the profile's files list it, which they do up to ten seconds late.
	Recorded bool `json:"recorded"`
}

// Restarts counts the times that Chrome has ended unasked since the agent started.
type Restarts struct {
	Chrome int    `json:"chrome"`
	Cause  string `json:"cause,omitempty"` // of the last: crashed, froze or quit
}
