package launchd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	commandTimeout = exitTimeout + 10*time.Second // `systemctl stop` waits for the job
	pollInterval   = 200 * time.Millisecond
	notRun         = -1 // the exit code of a command that gave none
)

// host is everything that this package takes from the machine.
type host struct {
	os       string
	home     string
	uid      int
	getenv   func(string) string
	run      func(context.Context, Command) result
	register func(File) error // writes the plist or the unit
}

func thisHost() *host {
	return &host{
		os:       runtime.GOOS,
		home:     userHome(),
		uid:      os.Getuid(),
		getenv:   os.Getenv,
		run:      run,
		register: register,
	}
}

// userHome agrees with kardianos/service, which ignores HOME on macOS.
func userHome() string {
	if runtime.GOOS == "darwin" {
		if u, err := user.Current(); err == nil {
			return u.HomeDir
		}
	}
	return os.Getenv("HOME")
}

// Supervised reports whether launchd or systemd started this process as our job.
func Supervised() bool { return thisHost().supervised(os.Getpid()) }

func (h *host) supervised(pid int) bool {
	if h.os == "darwin" {
		return slices.Contains([]string{label, trialLabel}, h.getenv("XPC_SERVICE_NAME"))
	}
	// The job's descendants inherit both variables. Before version 248, systemd sets no pid.
	main := h.getenv("SYSTEMD_EXEC_PID")
	return slices.Contains([]string{unitName, trialUnitName}, h.getenv(unitVariable)) && (main == "" || main == fmt.Sprint(pid))
}

// HasDesktop reports whether this process can open windows. On macOS that
// takes a window server session; elsewhere, a display in the environment.
func HasDesktop(ctx context.Context) bool { return thisHost().hasDesktop(ctx) }

func (h *host) hasDesktop(ctx context.Context) bool {
	if h.os == "darwin" {
		return h.run(ctx, launchctl("managername")).output == "Aqua"
	}
	return h.getenv("DISPLAY") != "" || h.getenv("WAYLAND_DISPLAY") != ""
}

// result is how a command ended.
type result struct {
	command Command
	code    int
	output  string // stdout and stderr, trimmed
}

func (r result) ok() bool { return r.code == 0 }

// fail reports the command's failure after advice on what to do about it.
func (r result) fail(advice string) error {
	if r.code == notRun {
		return fmt.Errorf("%s\n`%s`: %s", advice, r.command, r.output)
	}
	return fmt.Errorf("%s\n`%s` exited with %d: %s", advice, r.command, r.code, r.output)
}

func run(ctx context.Context, c Command) result {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && exit.Exited() {
		return result{c, cmd.ProcessState.ExitCode(), strings.TrimSpace(string(out))}
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return result{c, notRun, err.Error()}
}

// poll reports whether done came true within limit. Its only error is ctx's.
func poll(ctx context.Context, limit time.Duration, done func() bool) (bool, error) {
	deadline := time.Now().Add(limit)
	for !done() {
		if time.Now().After(deadline) {
			return false, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return true, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
