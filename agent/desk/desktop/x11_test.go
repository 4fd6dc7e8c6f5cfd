//go:build !darwin

package desktop

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

func TestWaylandIsUnsupported(t *testing.T) {
	t.Setenv("DISPLAY", ":none")
	t.Setenv("WAYLAND_DISPLAY", "wayland-0")
	if _, err := Open(); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestX11(t *testing.T) {
	screen := startScreen(t)
	d, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	has := func(want Focus) func() bool {
		return func() bool { got, _ := d.Focus(); return got == want }
	}
	first := openWindow(t, d, 41)
	eventually(t, "the first window to get the keyboard", has(first))
	second := openWindow(t, d, 42)
	eventually(t, "the second window to get the keyboard", has(second))
	if err := d.Give(first); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the keyboard to come back", has(first))

	const resetIdleTime = xproto.ScreenSaverReset
	if err := xproto.ForceScreenSaverChecked(d.system.(*x11).conn, resetIdleTime).Check(); err != nil {
		t.Fatal(err)
	}
	xdotool(t, "click", "1")
	eventually(t, "the click", func() bool { return d.system.sinceClick() < longAgo })
	if since, _ := d.SinceKey(); since != longAgo || d.system.steering() {
		t.Errorf("with no key, the last was %v ago, or Alt is down", since)
	}
	xdotool(t, "keydown", "alt")
	eventually(t, "Alt", func() bool { return d.system.steering() && d.system.sinceKey() < longAgo })

	_ = screen.Process.Signal(os.Interrupt)
	eventually(t, "an error once the server has gone", func() bool { _, err := d.Idle(); return err != nil })
}

func xdotool(t *testing.T, args ...string) {
	if err := exec.Command("xdotool", args...).Run(); err != nil {
		t.Fatal(err)
	}
}

func TestSharedOutlivesItsServer(t *testing.T) {
	screen := startScreen(t)
	first := Shared()
	if first == nil || Shared() != first {
		t.Fatal("there is no one connection")
	}
	_ = screen.Process.Signal(os.Interrupt)
	eventually(t, "no connection once the server has gone", func() bool { return Shared() == nil })
	startScreen(t)
	if _, err := Shared().SinceKey(); err != nil {
		t.Errorf("with a new server: %v", err)
	}
}

func startScreen(t *testing.T) *exec.Cmd {
	start := func(cmd *exec.Cmd) {
		if err := cmd.Start(); err != nil {
			t.Skipf("needs Xvfb and openbox: %v", err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	}
	// One password, for any host and display.
	authority := filepath.Join(t.TempDir(), "authority")
	if err := os.WriteFile(authority, []byte("\xff\xff\x00\x00\x00\x00\x00\x12"+cookieKind+"\x00\x10sixteen bytes ok"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("XAUTHORITY", authority)
	screen := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-auth", authority)
	out, _ := screen.StdoutPipe()
	start(screen)
	var number int
	if _, err := fmt.Fscan(out, &number); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DISPLAY", fmt.Sprint(":", number))
	t.Setenv("WAYLAND_DISPLAY", "")
	t.Setenv("HOME", t.TempDir())
	ready := filepath.Join(t.TempDir(), "ready")
	start(exec.Command("openbox", "--startup", "touch "+ready))
	eventually(t, "the window manager", func() bool { _, err := os.Stat(ready); return err == nil })
	return screen
}

func openWindow(t *testing.T, d *Desktop, pid int) Focus {
	x := d.system.(*x11)
	window, err := xproto.NewWindowId(x.conn)
	if err != nil {
		t.Fatal(err)
	}
	value := make([]byte, 4)
	xgb.Put32(value, uint32(pid))
	xproto.CreateWindow(x.conn, 0, window, x.root, 0, 0, 100, 100, 0, xproto.WindowClassInputOutput, 0, 0, nil)
	xproto.ChangeProperty(x.conn, xproto.PropModeReplace, window, x.windowPID, xproto.AtomCardinal, 32, 1, value)
	xproto.MapWindow(x.conn, window)
	return Focus{PID: pid, Window: uint32(window)}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * ms) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
