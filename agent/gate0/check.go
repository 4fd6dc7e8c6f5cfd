package gate0

import (
	"slices"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// check is the one judge of the front: the search only changes what is before it. It returns the
// front tab too, if it came as far as that.
func check(facts Facts, want target) (finding, *proof.Tab) {
	if setting := checkSetting(facts, want.session); !setting.ok() {
		return setting, nil
	}
	front, ok := facts.Strip.Front()
	if !ok {
		return found(proof.NoWindow, "Chrome has no window in front: open one"), nil
	}
	tab := want.describe(facts.Strip, front)
	switch known := checkKnown(facts, want); {
	case !known.ok():
		return known, tab
	case !want.owns(front):
		return found(proof.FrontTabNotOwned, "the front tab (%s) is not in %s: bring one forward, or name one with --title, --url or --tab", tab.Place(), want.group()), tab
	case !want.matches(front):
		return found(proof.FrontTabMismatch, "the front tab (%s) is not the one with %s: bring that forward, or leave out --no-recover", tab.Place(), want.name()), tab
	case facts.Covered:
		return found(proof.ForeignWindow, "an incognito window or another profile's may be in front of %s: bring that tab forward, or close the other window", tab.Place()), tab
	}
	if use := checkUse(facts, front); !use.ok() {
		return use, tab
	}
	return found(proof.OK, "the front tab is %s", tab.Place()), tab
}

// checkBehind judges a run that does not care what is in front.
func checkBehind(facts Facts, want target) (finding, *proof.Tab) {
	if setting := checkSetting(facts, want.session); !setting.ok() {
		return setting, nil
	}
	if known := checkKnown(facts, want); !known.ok() {
		return known, nil
	}
	for _, tab := range facts.Strip.Tabs {
		if want.fits(tab) && checkUse(facts, tab).ok() {
			judged := want.describe(facts.Strip, tab)
			return found(proof.OK, "in the background, %s", judged.Place()), judged
		}
	}
	return checkAbsence(facts, want)
}

// checkAbsence explains why no tab can pass.
func checkAbsence(facts Facts, want target) (finding, *proof.Tab) {
	for _, tab := range facts.Strip.Tabs {
		if want.fits(tab) && !checkUse(facts, tab).ok() {
			return checkUse(facts, tab), want.describe(facts.Strip, tab)
		}
	}
	switch {
	case !want.namesTab():
		return found(proof.NoOwnedMatch, "there is no tab in %s: open one", want.group()), nil
	case slices.ContainsFunc(facts.Strip.Tabs, want.matches):
		return found(proof.NoOwnedMatch, "no tab with %s is in %s: drag one in, or use `tabwarden claim`", want.name(), want.group()), nil
	}
	return found(proof.NoOwnedMatch, "there is no tab with %s: open one in %s", want.name(), want.group()), nil
}

// checkUse says whether work may be done in an owned tab.
func checkUse(facts Facts, tab model.Tab) finding {
	if pause := checkPause(facts, tab.Session()); !pause.ok() {
		return pause
	}
	return checkPage(facts, tab)
}

func checkKnown(facts Facts, want target) finding {
	if _, known := facts.Strip.Tab(want.tab); want.tab != 0 && !known {
		return found(proof.WrongChrome, "this Chrome has no tab with id %d, so the driver sees another Chrome or a closed tab: reconnect the driver", want.tab)
	}
	return allWell
}

// checkSetting checks all that does not depend on a tab.
func checkSetting(facts Facts, session string) finding {
	if identity := checkIdentity(facts); !identity.ok() {
		return identity
	}
	return checkPause(facts, session)
}

func checkPause(facts Facts, session string) finding {
	switch {
	case facts.PausedAll:
		return found(proof.Paused, "every session is paused: run `tabwarden resume`")
	case slices.Contains(facts.Paused, session):
		return found(proof.Paused, "session %q is paused: run `tabwarden resume --session %[1]q`", session)
	}
	return allWell
}

func checkIdentity(facts Facts) finding {
	switch {
	case facts.Fault != "":
		return fault(facts.Fault, facts.Detail)
	case facts.AnsweringPID <= 0:
		return found(proof.ChromeDown, "no Chrome answers: run `tabwarden doctor`")
	case facts.AnsweringPID != facts.LockPID:
		return found(proof.WrongChrome, "the Chrome that answers (pid %d) does not hold the profile's lock: run `tabwarden doctor`", facts.AnsweringPID)
	case facts.MachineID == "":
		return found(proof.WrongHost, "this machine's id could not be read: run `tabwarden doctor`")
	case facts.MachineID != facts.PinnedMachineID:
		return found(proof.WrongHost, "this home is not pinned to this machine: if it belongs here, run `tabwarden repair`")
	}
	return allWell
}
