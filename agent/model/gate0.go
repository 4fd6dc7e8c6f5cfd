package model

import (
	"fmt"
	"time"
)

// Gate0 is the last verdict and today's counts. A run whose command failed counts as a failure.
type Gate0 struct {
	Last     *LastVerdict `json:"last"` // nil if there has been no run
	Passes   int          `json:"passes_today"`
	Failures int          `json:"failures_today"`
	Streak   int          `json:"failures_in_a_row"`
	Failing  bool         `json:"failing"` // the streak is long enough to need attention
	// Incidents has those of the last day that no later run has put right.
	Incidents []Incident `json:"incidents"`
}

// LastVerdict is the gist of one run of Gate 0.
type LastVerdict struct {
	Pass      bool      `json:"pass"` // of the gate
	Reason    string    `json:"reason"`
	JobFailed bool      `json:"job_failed"` // its command exited with an error, or died
	Time      time.Time `json:"time"`
	// Current is false once the verdict is a minute old, or Chrome has stopped or changed since.
	Current bool `json:"current"`
}

// Incident is a run that needs the person at once: its job failed, or it found a login expired.
type Incident struct {
	Session  string    `json:"session"`
	Profile  string    `json:"profile,omitempty"` // as in the verdict
	Kind     string    `json:"kind"`              // "job_failed" or "signed_out"
	Began    time.Time `json:"began"`
	Ended    time.Time `json:"ended"`
	ExitCode int       `json:"exit_code,omitempty"`
	Address  string    `json:"address,omitempty"` // that it opened
}

// String is a sentence, less its full stop.
func (i Incident) String() string {
	switch {
	case i.ExitCode == 0:
		return fmt.Sprintf("Session %q is signed out of %s", i.Session, i.Address)
	case i.Session == "":
		return fmt.Sprintf("A job failed, with exit code %d", i.ExitCode)
	}
	return fmt.Sprintf("A job of session %q failed, with exit code %d", i.Session, i.ExitCode)
}

// Standing is how one session's runs of Gate 0 have gone lately.
type Standing struct {
	Session  string    `json:"session"`           // "" for the runs that named none
	Streak   int       `json:"failures_in_a_row"` // of the gate
	Reason   string    `json:"reason"`            // of its last run
	LastRun  time.Time `json:"last_run"`
	LastPass time.Time `json:"last_pass,omitzero"` // with no job that failed
	// The last of each kind, until a job succeeds or the gate passes.
	FailedJob *Incident `json:"failed_job,omitempty"`
	SignedOut *Incident `json:"signed_out,omitempty"`
}
