// Package watchdog gets a frozen agent going again, since it hangs the person's new tabs.
//
// A process that is suspended can do nothing for itself, so a child wakes it, and failing that kills
// it. One that runs but is stuck on a lock starts itself afresh under the same pid, which needs no
// service manager. The child is a shell because a second copy of this program would take ten times
// the memory.
package watchdog

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// Interval is the time between two questions.
const Interval = 5 * time.Second

// The waits are counted in questions and not in time, because the machine may sleep between two.
const (
	wakeAt    = 4
	restartAt = 6
	killAt    = 9
	stalledAt = 48 // above the longest round, in which Chrome is stopped and the extension installed again
)

//go:embed watchdog.sh
var script string

// Watchdog watches the process that serves it.
type Watchdog struct {
	Interval time.Duration
	// Probe takes the locks that the agent cannot work without. It hangs if the agent does.
	Probe func()
	// Progress, if set, counts the rounds of a loop that the agent cannot work without.
	Progress func() uint64
	// CrashLog gets every goroutine's stack before a restart.
	CrashLog string
}

// Keep is Serve, again and again until ctx ends.
func (w Watchdog) Keep(ctx context.Context) {
	for wait := time.Second; ctx.Err() == nil; wait = min(2*wait, time.Hour) {
		if err := w.Serve(ctx); err != nil {
			slog.Warn("nothing would notice if the agent froze", "error", err, "retry_in", wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// Serve watches until ctx ends, or returns why it no longer can.
func (w Watchdog) Serve(ctx context.Context) error {
	seconds := strconv.FormatFloat(w.Interval.Seconds(), 'f', -1, 64)
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", script, "tabwarden-watchdog", seconds, strconv.Itoa(wakeAt), strconv.Itoa(killAt))
	shell.Dir, shell.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}                                   // or what suspends our group would suspend it too
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) } // with its sleep
	questions, err := shell.StdoutPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the watchdog: %w", err)
	}
	w.answer(ctx, bufio.NewScanner(questions), shell.Process)
	if err := shell.Wait(); ctx.Err() == nil {
		return fmt.Errorf("the watchdog has ended: %w", err)
	}
	return nil
}

// answer answers each question once a probe has returned. A question is the count of those missed.
func (w Watchdog) answer(ctx context.Context, questions *bufio.Scanner, shell *os.Process) {
	var progress uint64
	for stalled := 0; questions.Scan(); stalled++ {
		if w.Progress == nil {
			stalled = 0
		} else if now := w.Progress(); now != progress {
			progress, stalled = now, 0
		}
		missed, _ := strconv.Atoi(questions.Text())
		probed := make(chan struct{})
		go func() {
			defer close(probed)
			if missed == wakeAt {
				slog.Warn("the agent did not answer for a while, and its watchdog has woken it")
			}
			w.Probe()
			_ = shell.Signal(syscall.SIGUSR1)
		}()
		if !w.await(ctx, probed) || stalled == stalledAt {
			w.restart()
		}
	}
}

// await says whether the probe returned in time, or no longer matters.
func (w Watchdog) await(ctx context.Context, probed <-chan struct{}) bool {
	for range restartAt {
		select {
		case <-probed:
			return true
		case <-ctx.Done():
			return true
		case <-time.After(w.Interval):
		}
	}
	return false
}

// restart replaces this process with a new run of its program. If it cannot, the shell kills us.
// It does not use the logger, which may be what is stuck.
func (w Watchdog) restart() {
	// A log that cannot be opened must not prevent the restart, and writing to a nil file is harmless.
	log, _ := os.OpenFile(w.CrashLog, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	defer log.Close()
	fmt.Fprintf(log, "%s: the agent is stuck, and restarts itself. Please report this, with what follows.\n", time.Now().Format(time.RFC3339))
	stacks := make([]byte, 8<<20)
	_, _ = log.Write(stacks[:runtime.Stack(stacks, true)])
	program, err := os.Executable()
	if err == nil {
		err = syscall.Exec(program, os.Args, os.Environ())
	}
	fmt.Fprintf(log, "The agent cannot restart itself: %v\n", err)
}
