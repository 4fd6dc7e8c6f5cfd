package gate0

import (
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// Facts is the live state that the check judges. The zero value fails.
type Facts struct {
	Fault           proof.Reason `json:"fault,omitempty"`  // set if the facts could not be established
	Detail          string       `json:"detail,omitempty"` // the fault's cause and the next step
	AnsweringPID    int          `json:"answering_pid"`    // the process that answers on the pipe
	LockPID         int          `json:"lock_pid"`         // the process that holds the profile's lock
	MachineID       string       `json:"machine_id"`
	PinnedMachineID string       `json:"pinned_machine_id"`
	Strip           model.Strip  `json:"strip"`

	Pages     map[int]Page `json:"pages,omitempty"` // by id, each grouped tab that is not simply loaded
	Covered   bool         `json:"covered"`         // a window that the strip leaves out may be in front
	Typing    bool         `json:"typing"`          // the person has pressed a key within TypingPause
	Writing   bool         `json:"writing"`         // within WritingPause, and in a tab or an app of their own
	PausedAll bool         `json:"paused_all"`
	Paused    []string     `json:"paused,omitempty"`  // sessions
	Focused   bool         `json:"focused"`           // one of the strip's windows has the keyboard
	Openers   map[int]int  `json:"openers,omitempty"` // by id, the tab whose page opened each popup
	// Lent is set by Watch if the held tab has lent the front to the tab that has it: to a popup of
	// its own, or to the tab of a run within its turn.
	Lent bool `json:"lent"`
}
