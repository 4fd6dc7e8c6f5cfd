package launchd

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// inhibitor stands in for systemd-inhibit, and runs its command as a child, as
// that does. Both hold a FIFO in place of the lock, so its end shows theirs.
func inhibitor(t *testing.T) (held, released func()) {
	fifo := filepath.Join(t.TempDir(), "lock")
	check(t, syscall.Mkfifo(fifo, 0o600))
	t.Setenv("INHIBITOR_LOCK", fifo)
	script(t, "systemd-inhibit", `exec 3>"$INHIBITOR_LOCK"; echo "$1" >&3; shift 3; "$@"; exit`)

	line, end := make(chan string, 1), make(chan string, 1)
	go func() {
		lock, err := os.Open(fifo)
		if err != nil {
			return
		}
		defer lock.Close()
		first, _ := bufio.NewReader(lock).ReadString('\n')
		line <- first
		if _, err := io.ReadAll(lock); err == nil {
			end <- "released"
		}
	}()
	await := func(from chan string, want string) func() {
		return func() {
			select {
			case got := <-from:
				wantText(t, got, want)
			case <-time.After(30 * time.Second):
				t.Fatalf("never saw %q", want)
			}
		}
	}
	return await(line, "--what=sleep"), await(end, "released")
}

func TestAwakeEndsWithItsContext(t *testing.T) {
	held, released := inhibitor(t)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- hold(ctx, awakeCommand("linux")) }()
	held()
	cancel()
	released()
	check(t, <-done)
}

func TestAwakeEndsWhenWeAreKilled(t *testing.T) {
	if os.Getenv("INHIBITOR_LOCK") != "" {
		t.Fatal(hold(t.Context(), awakeCommand("linux"))) // the child, which is killed here
	}
	held, released := inhibitor(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	check(t, child.Start())
	held()
	check(t, child.Process.Kill())
	wantError(t, child.Wait(), "killed")
	released()
}

func TestAwakeEndsWhenWeStartAfreshUnderTheSamePid(t *testing.T) {
	if os.Getenv("INHIBITOR_LOCK") != "" {
		go func() { _ = hold(t.Context(), awakeCommand("linux")) }()
		_, _ = os.Stdin.Read(make([]byte, 1))
		t.Fatal(syscall.Exec("/bin/sleep", []string{"sleep", "60"}, nil))
	}
	held, released := inhibitor(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	restart, err := child.StdinPipe()
	check(t, errors.Join(err, child.Start()))
	held()
	check(t, restart.Close())
	released()
}

func TestAwakeReportsARefusal(t *testing.T) {
	script(t, "caffeinate", `echo "refused $*" >&2; exit 1`)
	wantError(t, hold(t.Context(), awakeCommand("darwin")), "refused -i", "keep_awake")

	t.Setenv("PATH", t.TempDir())
	wantError(t, KeepAwake(t.Context()), "not found", "keep_awake")
}
