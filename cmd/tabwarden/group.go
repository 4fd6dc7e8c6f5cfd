package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// windUp is how long a command gets between SIGTERM and SIGKILL when we are told to stop.
const windUp = 5 * time.Second

// deadMan leads the group, and kills it when its input closes, which it does however we end. As long
// as it has not been waited for, no other group can get its id.
const deadMan = `trap '' HUP INT QUIT TERM TTIN TTOU; read _; kill -s KILL 0`

// runInGroup runs a command in a process group of its own, of which nothing outlives the call. When
// ctx ends the group is asked to stop. When gate ends it is killed, since a script that traps SIGTERM
// would only go on to its next line the sooner.
func runInGroup(ctx, gate context.Context, cmd *exec.Cmd) error {
	// Ctrl-Z would leave a command that nobody watches, or a turn that nobody uses. The group inherits this.
	signal.Ignore(syscall.SIGTSTP)
	leader := exec.Command("/bin/sh", "-c", deadMan)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return err
	}
	if err := leader.Start(); err != nil {
		return fmt.Errorf("making a process group: %w", err)
	}
	group := leader.Process.Pid
	defer func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = leader.Wait()
	}()

	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group, Foreground: hasTerminal()}
	if cmd.SysProcAttr.Foreground {
		defer takeTerminalBack()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	var overdue <-chan time.Time
	for asked := ctx.Done(); ; {
		select {
		case err := <-ended:
			return err
		case <-asked:
			_ = syscall.Kill(-group, syscall.SIGTERM)
			asked, overdue = nil, time.After(windUp)
			continue
		case <-overdue:
		case <-gate.Done():
		}
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = cmd.Process.Kill() // It may have left the group, as an interactive shell does.
		return <-ended
	}
}

// drainTimeout bounds the wait for a process that has left the group, and kept its stderr.
const drainTimeout = time.Second

// copyStderr gives another writer a copy of a command's stderr, until drain returns. The pipe is our
// own, since exec would not see the command end while any of its children had the pipe open.
func copyStderr(cmd *exec.Cmd, to io.Writer) (drain func(), err error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	both, copied := io.MultiWriter(to, cmd.Stderr), make(chan struct{})
	cmd.Stderr = input
	go func() {
		defer close(copied)
		if _, err := io.Copy(both, output); err != nil {
			_, _ = io.Copy(to, output) // Our own stderr has failed, which must not block the command.
		}
	}()
	return func() {
		defer output.Close()
		input.Close()
		_ = output.SetReadDeadline(time.Now().Add(drainTimeout)) // Every pipe has deadlines.
		<-copied
	}, nil
}

// hasTerminal says whether our input is a terminal that we may read. Only one group at a time may.
func hasTerminal() bool {
	reader, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	return err == nil && reader == syscall.Getpgrp()
}

func takeTerminalBack() {
	signal.Ignore(syscall.SIGTTOU) // which a group gets for asking from behind
	if err := unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, syscall.Getpgrp()); err != nil {
		say("tabwarden: cannot take the terminal back: %v", err)
	}
}
