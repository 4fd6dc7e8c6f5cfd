package control

import "time"

// Restarts counts the times that Chrome has ended unasked since the agent started.
type Restarts struct {
	Chrome int    `json:"chrome"`
	Cause  string `json:"cause,omitempty"` // of the last: crashed, froze or quit
}

// Standing is how one session's runs of Gate 0 have gone lately.
type Standing struct {
	Session  string    `json:"session"` // "" for the runs that named none
	Streak   int       `json:"failures_in_a_row"`
	Reason   string    `json:"reason"` // of its last run
	LastRun  time.Time `json:"last_run"`
	LastPass time.Time `json:"last_pass,omitzero"`
}

const (
	// TestAlerts sends an alert to each destination at once. It names those that took it in Done.
	TestAlerts Verb = "test-alerts"
	// Snap returns a JPEG of Tab, which must be a session's, as the Picture.
	Snap Verb = "snap"
)
