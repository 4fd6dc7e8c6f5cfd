package chrome

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

// With this variable, the test binary is only a process with arguments, and "chrome" in its name.
const idleVariable = "TABWARDEN_TEST_IDLE"

func init() {
	if os.Getenv(idleVariable) == "" {
		return
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		_, _ = io.ReadAll(os.Stdin)
		signals <- syscall.SIGPIPE
	}()
	fmt.Println("ready")
	fmt.Println(<-signals)
	syscall.Exit(0)
}

// idleProcess starts such a process. Calling end lets it go, and returns what ended it first.
func idleProcess(t *testing.T, workingDir string, args ...string) (pid int, end func() string) {
	program, _ := os.Executable()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = workingDir, append(os.Environ(), idleVariable+"=1")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	end = func() string {
		_ = stdin.Close()
		lines.Scan()
		_ = cmd.Wait()
		return lines.Text()
	}
	t.Cleanup(func() { end() })
	return cmd.Process.Pid, end
}

func lockedBy(t *testing.T, dir string, pid int) {
	if err := os.Symlink(fmt.Sprint("host-", pid), dir+"/SingletonLock"); err != nil {
		t.Fatal(err)
	}
}

func TestProcessArgumentsNameTheProfile(t *testing.T) {
	root := t.TempDir()
	dir := root + "/my profile"
	writeProgram(t, dir+"/file", "")
	writeProgram(t, dir+" 2.0/file", "")
	if err := os.Symlink(dir, root+"/link"); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]bool{
		"--user-data-dir=ROOT/my profile":                     true,
		"--user-data-dir=ROOT/my profile/|--no-first-run":     true,
		"--user-data-dir=ROOT/my profile|https://example.com": true,
		"--user-data-dir=my profile":                          true,
		"--user-data-dir=ROOT/link":                           true,
		"--user-data-dir=ROOT/my profile2":                    false,
		"--user-data-dir=ROOT/my profile 2|--no-first-run":    false,
		"--user-data-dir=ROOT/my profile/inner":               false,
		"--user-data-dir=ROOT/my":                             false,
		"--user-data-dir=../my profile":                       false,
		"--type=renderer|--user-data-dir=ROOT/my profile":     false,
		"--user-data-dir=ROOT/my profile 2.0":                 false,
		"ROOT/my profile":                                     false,
	} {
		pid, end := idleProcess(t, root, strings.Split(strings.ReplaceAll(args, "ROOT", root), "|")...)
		if got := describe(pid).startedOn(dir); got != want {
			t.Errorf("%s: got %v", args, got)
		}
		end()
	}
}

func TestStopEndsAProvenHolder(t *testing.T) {
	dir := t.TempDir()
	pid, end := idleProcess(t, "/", profileFlag+dir, portFlag+"9333")
	lockedBy(t, dir, pid)
	p, err := Holder(dir)
	if p == nil || p.PID != pid || !p.Proven || p.Port != 9333 || !p.Alive() {
		t.Fatalf("got %+v, %v", p, err)
	}
	if err, cause := p.Stop(t.Context()), end(); err != nil || cause != syscall.SIGINT.String() || p.Alive() {
		t.Errorf("got %v, and it ended by %q", err, cause)
	}
}

func TestStopRefusesAProcessWithoutTheLock(t *testing.T) {
	dir := t.TempDir()
	pid, end := idleProcess(t, "/", profileFlag+dir)
	p, err := Holder(dir)
	if p == nil || p.PID != pid || p.Proven {
		t.Fatalf("got %+v, %v", p, err)
	}
	if err, cause := p.Stop(t.Context()), end(); err == nil || cause != syscall.SIGPIPE.String() {
		t.Errorf("got %v, and it ended by %q", err, cause)
	}
}

func TestLockAloneMakesNoHolder(t *testing.T) {
	otherProgram, _ := idleProcess(t, "/")
	otherProfile, _ := idleProcess(t, "/", profileFlag+t.TempDir())
	dead, end := idleProcess(t, "/")
	end()
	for _, pid := range []int{otherProgram, otherProfile, dead} {
		dir := t.TempDir()
		lockedBy(t, dir, pid)
		if p, err := Holder(dir); p != nil || err != nil {
			t.Errorf("got %+v, %v", p, err)
		}
	}
}
