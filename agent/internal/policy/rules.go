package policy

import "slices"

// Rules are the person's choices, which may change while clients are connected.
type Rules struct {
	Secret       string
	Allow        []string // which of Allowances are granted
	PopupsBehind bool
	PausedAll    bool
	Paused       []string
}

// Pauses says whether a session is paused.
func (r Rules) Pauses(session string) bool { return r.PausedAll || slices.Contains(r.Paused, session) }

// Allows says whether one of Allowances is granted.
func (r Rules) Allows(allowance string) bool { return slices.Contains(r.Allow, allowance) }
