package model

import "time"

// Gate0 is the last verdict and today's counts.
type Gate0 struct {
	Last     *LastVerdict `json:"last"` // nil if there has been no run
	Passes   int          `json:"passes_today"`
	Failures int          `json:"failures_today"`
	Streak   int          `json:"failures_in_a_row"`
	Failing  bool         `json:"failing"` // the streak is long enough to need attention
}

// LastVerdict is the gist of one run of Gate 0.
type LastVerdict struct {
	Pass   bool      `json:"pass"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
	// Current is false once the verdict is a minute old, or Chrome has stopped or changed since.
	Current bool `json:"current"`
}

// Standing is how one session's runs of Gate 0 have gone lately.
type Standing struct {
	Session  string    `json:"session"` // "" for the runs that named none
	Streak   int       `json:"failures_in_a_row"`
	Reason   string    `json:"reason"` // of its last run
	LastRun  time.Time `json:"last_run"`
	LastPass time.Time `json:"last_pass,omitzero"`
}
