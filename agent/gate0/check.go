package gate0

import "tabwarden/agent/owner"

// Facts is the live state that the check judges. The zero value fails.
type Facts struct {
	Fault           Reason      `json:"fault,omitempty"`  // set if the facts could not be established
	Detail          string      `json:"detail,omitempty"` // the fault's cause and the next step
	AnsweringPID    int         `json:"answering_pid"`    // the process behind the debugging port
	LockPID         int         `json:"lock_pid"`         // the process that holds the profile's lock
	MachineID       string      `json:"machine_id"`
	PinnedMachineID string      `json:"pinned_machine_id"`
	Strip           owner.Strip `json:"strip"`
}

// check is the one judge of a run: the search only changes what is in front of it. It returns the
// front tab too, if it came as far as that.
func check(facts Facts, want target) (finding, *Tab) {
	if identity := checkIdentity(facts); identity.reason != OK {
		return identity, nil
	}
	front, ok := facts.Strip.Front()
	if !ok {
		return found(NoWindow, "Chrome has no window in front: open one"), nil
	}
	tab := describe(facts.Strip, front)
	_, known := facts.Strip.Tab(want.tab)
	switch {
	case want.tab != 0 && !known:
		return found(WrongChrome, "this Chrome has no tab with id %d, so the driver sees another Chrome or a closed tab: reconnect the driver", want.tab), tab
	case !want.owns(front):
		return found(FrontTabNotOwned, "the front tab (%s) is not in %s: bring one forward, or name one with --title, --url or --tab", tab.place(), want.group()), tab
	case !want.matches(front):
		return found(FrontTabMismatch, "the front tab (%s) is not the one with %s: bring that forward, or leave out --no-recover", tab.place(), want.name()), tab
	}
	return found(OK, "the front tab is %s", tab.place()), tab
}

func checkIdentity(facts Facts) finding {
	switch {
	case facts.Fault != "":
		return fault(facts.Fault, facts.Detail)
	case facts.AnsweringPID <= 0:
		return found(ChromeDown, "no Chrome answers: run `tabwarden doctor`")
	case facts.AnsweringPID != facts.LockPID:
		return found(WrongChrome, "the Chrome that answers (pid %d) does not hold the profile's lock: run `tabwarden doctor`", facts.AnsweringPID)
	case facts.MachineID == "":
		return found(WrongHost, "this machine's id could not be read: run `tabwarden doctor`")
	case facts.MachineID != facts.PinnedMachineID:
		return found(WrongHost, "this home is not pinned to this machine: if it belongs here, run `tabwarden repair`")
	}
	return finding{reason: OK}
}
