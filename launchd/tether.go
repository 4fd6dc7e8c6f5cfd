package launchd

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// tether runs a command, and ends it when its own input closes. That input is ours alone, and closes
// however we end: also when the watchdog replaces this process with another under the same pid.
const tether = `exec 3<&0; "$@" </dev/null 3<&- & helper=$!; { read -r _ <&3; kill -TERM 0; } >/dev/null 2>&1 & wait "$helper"`

// Helper makes a command that ends with ctx, and never outlives this run of the program.
func Helper(ctx context.Context, command ...string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", tether, "tabwarden-helper"}, command...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // The shell ends its own group.
	cmd.WaitDelay = time.Second
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel = lifeline.Close
	return cmd, nil
}
