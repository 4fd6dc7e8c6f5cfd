package watchdog

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const quick = 150 * time.Millisecond

// TestMain doubles as the watched process. Its probe hangs while the file "stuck" exists.
func TestMain(m *testing.M) {
	dir := os.Getenv("WATCHED_IN")
	if dir == "" {
		os.Exit(m.Run())
	}
	stuck := filepath.Join(dir, "stuck")
	_ = os.Remove(stuck)
	if os.Remove(filepath.Join(dir, "stalled")) == nil {
		fmt.Println("no longer stalled")
	}
	var rounds uint64
	progress := func() uint64 {
		if _, err := os.Stat(filepath.Join(dir, "stalled")); err != nil {
			rounds++
		}
		return rounds
	}
	fmt.Println("started")
	fmt.Println(Watchdog{Interval: quick, Progress: progress, CrashLog: filepath.Join(dir, "crash.log"), Probe: func() {
		if _, err := os.Stat(stuck); err == nil {
			select {}
		}
		fmt.Println("probed")
	}}.Serve(context.Background()))
}

type watched struct {
	*exec.Cmd
	t     *testing.T
	dir   string
	lines *bufio.Scanner
	shell *process.Process
}

func startWatched(t *testing.T) *watched {
	t.Parallel()
	w := &watched{t: t, dir: t.TempDir()}
	// A copy, so that a test can delete it.
	program := filepath.Join(w.dir, "program")
	w.check(exec.Command("cp", os.Args[0], program).Run())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	w.Cmd = exec.CommandContext(ctx, program)
	w.Env = append(os.Environ(), "WATCHED_IN="+w.dir)
	w.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := w.StdoutPipe()
	w.check(err)
	w.Stderr, w.lines = w.Stdout, bufio.NewScanner(out)
	w.check(w.Start())
	t.Cleanup(func() { _ = w.Wait() })
	w.says("probed")
	children, err := (&process.Process{Pid: int32(w.Process.Pid)}).Children()
	w.check(err)
	w.shell = children[0]
	return w
}

func (w *watched) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// says reads up to a line that has text in it.
func (w *watched) says(text string) {
	w.t.Helper()
	for w.lines.Scan() {
		if strings.Contains(w.lines.Text(), text) {
			return
		}
	}
	w.t.Fatalf("it ended without saying %q", text)
}

func (w *watched) wantCrashLog(words ...string) {
	w.t.Helper()
	log, _ := os.ReadFile(filepath.Join(w.dir, "crash.log"))
	if len(words) == 0 && len(log) > 0 {
		w.t.Errorf("crash.log holds:\n%s", log)
	}
	for _, word := range words {
		if !strings.Contains(string(log), word) {
			w.t.Errorf("%q is not in crash.log:\n%s", word, log)
		}
	}
}

func awaitEnd(t *testing.T, p *process.Process) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if state, err := p.Status(); err != nil || state[0] == process.Zombie {
			return
		}
	}
	t.Fatal("the shell is still running")
}

func TestHealthyProcessIsLeftAlone(t *testing.T) {
	w := startWatched(t)
	for range 2 * killAt {
		w.says("probed")
	}
	w.wantCrashLog()
}

func TestSuspendedProcessIsWoken(t *testing.T) {
	w := startWatched(t)
	for range 2 {
		w.check(syscall.Kill(-w.Process.Pid, syscall.SIGSTOP))
		w.says("has woken it")
		for range wakeAt + 2 {
			w.says("probed")
		}
	}
	w.wantCrashLog()
}

func TestStuckProcessRestartsUnderItsPid(t *testing.T) {
	w := startWatched(t)
	w.check(os.WriteFile(filepath.Join(w.dir, "stuck"), nil, 0o600))
	w.says("started")
	awaitEnd(t, w.shell)
	for range killAt {
		w.says("probed") // The first shell has not killed the new run.
	}
	w.wantCrashLog("is stuck", "watchdog.TestMain")
}

func TestProcessWhoseLoopStandsStillRestarts(t *testing.T) {
	w := startWatched(t)
	w.check(os.WriteFile(filepath.Join(w.dir, "stalled"), nil, 0o600))
	w.says("no longer stalled")
	w.wantCrashLog("is stuck")
}

func TestProcessThatCannotRestartIsKilled(t *testing.T) {
	w := startWatched(t)
	w.check(os.Remove(w.Path))
	w.check(os.WriteFile(filepath.Join(w.dir, "stuck"), nil, 0o600))
	began := time.Now()
	if err := w.Wait(); err == nil || err.Error() != "signal: killed" || time.Since(began) > 30*time.Second {
		t.Errorf("it ended with %v after %v", err, time.Since(began))
	}
	w.wantCrashLog("cannot restart itself")
}

func TestSleepOfTheMachineIsNoFreeze(t *testing.T) {
	w := startWatched(t)
	w.check(w.shell.Suspend())
	w.check(w.Process.Signal(syscall.SIGSTOP))
	time.Sleep(2 * killAt * quick) // The clock runs on, and neither process does.
	w.check(w.shell.Resume())
	w.check(w.Process.Signal(syscall.SIGCONT))
	for range killAt {
		w.says("probed")
	}
	w.wantCrashLog()
}

func TestShellEndsWithItsParent(t *testing.T) {
	w := startWatched(t)
	w.check(w.Process.Kill())
	awaitEnd(t, w.shell)
}

func TestLossOfTheShellIsAnError(t *testing.T) {
	w := startWatched(t)
	w.check(w.shell.Kill())
	w.says("the watchdog has ended: signal: killed")
}

func TestServeEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	began := time.Now()
	if err := (Watchdog{Interval: Interval, Probe: cancel}).Serve(ctx); err != nil || time.Since(began) >= Interval {
		t.Errorf("Serve gave %v after %v", err, time.Since(began))
	}
}
