package proof

import (
	"fmt"
	"time"

	"tabwarden/agent/model/plain"
)

// MaxMessage is the length of a message, in characters.
const MaxMessage = 2000

// Verdict is the outcome of one run. It holds no secret of an address, and no title or address of the person's.
type Verdict struct {
	Pass       bool      `json:"pass"` // of the gate, however its command ended
	Reason     Reason    `json:"reason"`
	Message    string    `json:"message"`
	Time       time.Time `json:"time"` // when the run began
	Host       string    `json:"host"`
	Profile    string    `json:"profile"` // "" for the usual one
	Session    string    `json:"session"`
	Phase      string    `json:"phase"`
	Opened     string    `json:"opened"` // the address that it was to open, if any
	DurationMS int64     `json:"duration_ms"`
	Recovered  bool      `json:"recovered"` // it passed, but only after a search
	Tab        *Tab      `json:"tab"`       // the last tab judged, or nil if none was
	Attempts   []Attempt `json:"attempts"`
	Background bool      `json:"background"` // it says nothing of what was in front
	WaitedMS   int64     `json:"waited_ms"`  // for its turn at the front
	Command    *Command  `json:"command"`    // nil unless one ran, and was seen to end
}

// Command is how the work under a gate ended.
type Command struct {
	ExitCode   int    `json:"exit_code"`
	DurationMS int64  `json:"duration_ms"`
	Stopped    bool   `json:"stopped"` // by a break in the gate
	Stderr     string `json:"stderr"`  // its last lines, if it failed
}

// Attempt is one look at Chrome: as the run found it, after an activation, or as a hold broke.
type Attempt struct {
	Activated int    `json:"activated,omitempty"` // the id of the tab that was to come forward
	Error     string `json:"error,omitempty"`     // why it did not
	Reason    Reason `json:"reason"`
	Tab       *Tab   `json:"tab"` // the tab found in front
}

// Tab is what a verdict keeps of a tab. Of the person's, that is its id and place.
type Tab struct {
	ID       int    `json:"id"`
	Window   int    `json:"window"`   // its window's place among the windows, from 1
	Position int    `json:"position"` // its place in the window, from 1
	Title    string `json:"title"`
	URL      string `json:"url"`
	Group    string `json:"group"` // its group's title
}

// FullMessage is the message, with the profile if that is a named one.
func (v Verdict) FullMessage() string {
	if v.Profile == "" {
		return v.Message
	}
	return "in profile " + v.Profile + ", " + v.Message
}

// String is the verdict in one line that is safe to print on a terminal.
func (v Verdict) String() string {
	if v.Pass {
		return plain.Line("pass: "+v.FullMessage(), MaxMessage)
	}
	return plain.Line(fmt.Sprintf("fail (%s): %s", v.Reason, v.FullMessage()), MaxMessage)
}

const inGroup = ", in group %q"

// Place says where the tab is.
func (t *Tab) Place() string {
	place := fmt.Sprintf("tab %d of window %d", t.Position, t.Window)
	if t.Group == "" {
		return place
	}
	return place + fmt.Sprintf(inGroup, t.Group)
}

// Ended is when the run reached its verdict.
func (v Verdict) Ended() time.Time { return v.Time.Add(time.Duration(v.DurationMS) * time.Millisecond) }

// JobFailed says whether the command exited with an error, or died.
func (v Verdict) JobFailed() bool { return v.Command != nil && v.Command.ExitCode != 0 }

// Outcome is what the run counts as: OK only if the gate passed and any command succeeded.
func (v Verdict) Outcome() Reason {
	if v.Pass && v.JobFailed() {
		return JobFailed
	}
	return v.Reason
}
