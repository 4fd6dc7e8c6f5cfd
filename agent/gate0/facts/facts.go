// Package facts gathers what Gate 0 judges.
package facts

import (
	"context"
	"fmt"
	"time"

	"tabwarden/agent/browser"
	"tabwarden/agent/gate0"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
	"tabwarden/chrome"
	"tabwarden/chrome/profile"
)

// Extension is the running extension.
type Extension interface {
	BrowserContext() string // of the pinned profile
	Do(ctx context.Context, value any, command string, args ...any) error
}

// Profile says whose Chrome is to be proved.
type Profile struct {
	Home config.Home
	Name string
}

// Gather reads each fact afresh, and never waits for a check or a repair. The extension is nil
// while it is out of reach.
func Gather(ctx context.Context, of Profile, seen browser.Snapshot, tabs Extension) gate0.Facts {
	return gather(ctx, of, seen, tabs, true)
}

// Glance is Gather without a call for each grouped tab's page. They all count as pending.
func Glance(ctx context.Context, of Profile, seen browser.Snapshot, tabs Extension) gate0.Facts {
	return gather(ctx, of, seen, tabs, false)
}

func gather(ctx context.Context, of Profile, seen browser.Snapshot, tabs Extension, withPages bool) gate0.Facts {
	fault := func(reason proof.Reason, format string, args ...any) gate0.Facts {
		return gate0.Facts{Fault: reason, Detail: fmt.Sprintf(format, args...) + "; see `tabwarden doctor`"}
	}
	// Giving up before the caller does leaves it the time to learn who was silent.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*4/5)
		defer cancel()
	}
	var state config.State
	settings, err := of.Home.ConfigOf(of.Name)
	if err == nil {
		err = config.ReadJSON(of.Home.Path(config.StateFile), &state)
	}
	if err != nil {
		return fault(proof.BadConfig, "%v", err)
	}
	switch {
	case seen.Conn == nil && seen.Chrome.Is(model.ChromeNotAnswering):
		return fault(proof.ChromeFrozen, "Chrome does not answer")
	case seen.Conn == nil:
		return fault(proof.ChromeDown, "no Chrome answers on the pipe")
	}
	pid, err := seen.Conn.AskPID(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return fault(proof.ChromeFrozen, "Chrome does not answer")
	case err != nil:
		return fault(proof.ChromeDown, "Chrome has gone")
	}
	facts := gate0.Facts{AnsweringPID: pid, LockPID: profile.ReadLock(settings.Chrome.Profile).PID, PinnedMachineID: state.MachineID}
	facts.MachineID, _ = config.MachineID()
	if facts.AnsweringPID != facts.LockPID {
		return facts
	}
	// A pid means nothing by itself: the lock may have been copied.
	if holder, _ := chrome.Holder(settings.Chrome.Profile); holder == nil || holder.PID != pid || !holder.Proven {
		return fault(proof.WrongChrome, "process %d on this machine is not the profile's Chrome", pid)
	}
	if tabs == nil {
		return fault(proof.ExtensionDown, "the extension is not running")
	}
	if err := readTabs(ctx, tabs, withPages, &facts); err != nil {
		return fault(proof.ExtensionDown, "%v", err)
	}
	if facts.Covered, err = covered(ctx, seen.Conn.Conn, tabs.BrowserContext(), facts); err != nil {
		return fault(proof.ChromeFrozen, "Chrome does not list its windows: %v", err)
	}
	return facts
}
