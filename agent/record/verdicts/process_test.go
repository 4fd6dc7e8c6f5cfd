package verdicts

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model/proof"
)

// With this variable set, the test binary plays a part instead of running the tests.
const roleVariable = "VERDICTS_TEST_ROLE"

// play prints "REASON PHASE" after each run. No two runs have the same phase.
func play(role, path string) {
	runs := 0
	run := func(b browser) bool {
		runs++
		v := runOnce(path, b, fmt.Sprintf("%d-%d", os.Getpid(), runs))
		fmt.Println(v.Reason, v.Phase)
		return v.Pass
	}
	pause := func() {
		fmt.Println("waiting")
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	switch role {
	case "wait, then run":
		pause()
		run(browser{})
	case "wait in mid-run":
		run(browser{onLook: pause})
	case "read for ever":
		for {
			_, err := At(path).Today(context.Background(), time.Now())
			fmt.Println(err)
		}
	case "run until the disk is full":
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 128 << 10, Max: 128 << 10}); err != nil {
			panic(err)
		}
		fallthrough
	case "run for ever":
		for passed := true; passed; {
			passed = run(browser{})
		}
	}
}

type child struct {
	*exec.Cmd
	stdin io.Closer
	lines *bufio.Scanner
}

func start(t *testing.T, role, path string) *child {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], path)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	stdin, err := cmd.StdinPipe()
	ok(t, err)
	stdout, err := cmd.StdoutPipe()
	ok(t, err)
	ok(t, cmd.Start())
	return &child{cmd, stdin, bufio.NewScanner(stdout)}
}

func (c *child) line(t *testing.T) string {
	t.Helper()
	if !c.lines.Scan() {
		t.Fatalf("the child ended early: %v", c.Wait())
	}
	return c.lines.Text()
}

// freeze lets the child run on for a span, and returns once it has stopped.
func (c *child) freeze(t *testing.T, after time.Duration) {
	t.Helper()
	time.Sleep(after)
	ok(t, c.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(c.Process.Pid, nil, syscall.WUNTRACED, nil)
	ok(t, err)
}

// rest waits for the child to end, and returns the lines not yet read and how it ended.
func (c *child) rest() (lines []string, end string) {
	for c.lines.Scan() {
		lines = append(lines, c.lines.Text())
	}
	_ = c.Wait()
	return lines, c.ProcessState.String()
}

// requirePasses requires a sound file that holds every one of these lines as a pass.
func requirePasses(t *testing.T, record *Record, lines []string) {
	t.Helper()
	ok(t, record.Check(t.Context()))
	passed := map[string]bool{}
	for _, v := range list(t, record, Filter{}) {
		passed["ok "+v.Phase] = v.Pass
	}
	for _, line := range lines {
		if !passed[line] {
			t.Errorf("%q is not recorded as a pass", line)
		}
	}
}

func TestFiftyRunsAtOnceOnANewFile(t *testing.T) {
	record := newRecord(t)
	var children []*child
	for range 50 {
		c := start(t, "wait, then run", record.path)
		same(t, "first line", c.line(t), "waiting")
		children = append(children, c)
	}
	for _, c := range children {
		ok(t, c.stdin.Close())
	}
	var lines []string
	for _, c := range children {
		rest, _ := c.rest()
		lines = append(lines, rest...)
	}
	requirePasses(t, record, lines)
	same(t, "runs reported", len(lines), 50)
	same(t, "runs recorded", len(list(t, record, Filter{})), 50)
}

func TestRunIsHiddenInProgressAndInterruptedOnceKilled(t *testing.T) {
	record := newRecord(t)
	c := start(t, "wait in mid-run", record.path)
	same(t, "first line", c.line(t), "waiting")
	same(t, "runs", list(t, record, Filter{}), []proof.Verdict{})
	tally, err := record.Today(t.Context(), time.Now())
	ok(t, err)
	same(t, "tally", tally, Tally{Running: true})

	ok(t, c.Process.Kill())
	c.rest()
	runs := list(t, record, Filter{})
	if len(runs) != 1 || runs[0].Reason != proof.Interrupted {
		t.Fatalf("the record holds %v", runs)
	}
	tally, err = record.Today(t.Context(), runs[0].Time)
	ok(t, err)
	tally.Standings = nil
	same(t, "tally", tally, Tally{Last: &runs[0], Failures: 1, Streak: 1})
}

// The children do nothing but write, and each is killed at another's cue, so the kills fall all
// over their opens, commits and checkpoints.
func TestKillInMidWriteLosesNoVerdict(t *testing.T) {
	record := newRecord(t)
	var lines []string
	for round := range 15 {
		children := []*child{start(t, "run for ever", record.path), start(t, "run for ever", record.path), start(t, "run for ever", record.path)}
		for range round + 1 {
			lines = append(lines, children[0].line(t))
		}
		for _, c := range children {
			ok(t, c.Process.Kill())
		}
		for _, c := range children {
			rest, end := c.rest()
			same(t, "the end in round "+strconv.Itoa(round), end, "signal: killed")
			lines = append(lines, rest...)
		}
		requirePasses(t, record, lines)
	}
}

// The first run also makes the file, turns on its log and writes the schema.
func TestKillInTheFirstRunLeavesASoundRecord(t *testing.T) {
	for round := range 40 {
		record := newRecord(t)
		c := start(t, "wait, then run", record.path)
		same(t, "first line", c.line(t), "waiting")
		ok(t, c.stdin.Close())
		time.Sleep(time.Duration(round) * 250 * time.Microsecond)
		ok(t, c.Process.Kill())
		lines, _ := c.rest()
		requirePasses(t, record, lines)
		same(t, "the next run", runOnce(record.path, browser{}, "").Reason, proof.OK)
	}
}

// The agent reads the record all day, and a frozen agent is a failure that has to be recorded. The
// child does nothing but read, so the stops fall all over its opens, queries and closes.
func TestFrozenReaderHoldsUpNoRun(t *testing.T) {
	record := withHistory(t)
	ok(t, record.Close())
	reader := start(t, "read for ever", record.path)
	for round := range 100 {
		same(t, "the reader's error", reader.line(t), "<nil>")
		reader.freeze(t, time.Duration(round)*37*time.Microsecond)
		v := gate0.Run(t.Context(), browser{}, record, gate0.Request{})
		if !v.Pass {
			t.Fatalf("round %d: %v", round, v)
		}
		same(t, "runs", len(list(t, record, Filter{})), len(history())+round+1)
		ok(t, record.Close())
		ok(t, reader.Process.Signal(syscall.SIGCONT))
	}
	ok(t, reader.Process.Kill())
	lines, _ := reader.rest()
	for _, line := range lines {
		same(t, "the reader's error", line, "<nil>")
	}
}

func TestReaderKeepsUpWithRunsThatComeAndGo(t *testing.T) {
	record := newRecord(t)
	writer := start(t, "run for ever", record.path)
	for runs := 1; runs <= 200; runs++ {
		writer.line(t)
		if listed := len(list(t, record, Filter{})); listed < runs {
			t.Fatalf("%d runs are listed after %d were made", listed, runs)
		}
	}
	ok(t, writer.Process.Kill())
	writer.rest()
}

func TestFullDiskFailsTheRunAndLosesNoEarlierVerdict(t *testing.T) {
	record := newRecord(t)
	lines, _ := start(t, "run until the disk is full", record.path).rest()
	last := len(lines) - 1
	if last < 1 || !strings.HasPrefix(lines[last], "record_failed ") {
		t.Fatalf("the child printed %q", lines)
	}
	requirePasses(t, record, lines[:last])
	same(t, "a run with room again", runOnce(record.path, browser{}, "").Reason, proof.OK)
}
