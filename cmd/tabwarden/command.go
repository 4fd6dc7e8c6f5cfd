package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"tabwarden/agent/gateway/devport"
)

// clientCommand prepares a command line to run as a client of a session, on this process's streams.
// The caller closes the port that {port} names, once the command has ended.
func clientCommand(line []string, session, endpoint string) (cmd *exec.Cmd, closePort func(), err error) {
	if line, closePort, err = devport.Fill(line, endpoint); err != nil {
		return nil, nil, err
	}
	cmd = exec.Command(line[0], line[1:]...)
	cmd.Env = append(os.Environ(), "TABWARDEN_SESSION="+session, devport.Variable+"="+endpoint)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd, closePort, nil
}

// exitCodeOf turns the outcome of running a command into the code that a shell would report. An
// error means that it never ran.
func exitCodeOf(cmd *exec.Cmd, err error) (int, error) {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return 0, fmt.Errorf("%q is not on PATH: install it, or give its whole path", cmd.Args[0])
	case cmd.ProcessState == nil:
		return 0, fmt.Errorf("%w: check that it is a program that you may run", err)
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
