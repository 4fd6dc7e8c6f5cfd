package menu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

const (
	trayMode  = "TABWARDEN_TEST_TRAY"
	setupLine = "claude mcp add browser -- tabwarden mcp"
	logFile   = "/home/some one/agent.log"
)

// systray runs once in a process, so each test starts this binary again as its tray.
func TestMain(m *testing.M) {
	if mode := os.Getenv(trayMode); mode != "" {
		hostTray(mode)
		return
	}
	m.Run()
}

// hostTray reads snapshots from stdin until it ends, and writes actions to stdout. Restarting
// Chrome never finishes, and Gate 0 fails.
func hostTray(mode string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	updates := make(chan model.Status)
	go func() {
		defer cancel()
		for in := json.NewDecoder(os.Stdin); ; {
			var status model.Status
			if in.Decode(&status) != nil {
				return
			}
			updates <- status
		}
	}()
	host := Host{Updates: updates, Setup: setupLine, Logs: logFile}
	host.Do = func(_ context.Context, action api.Request) error {
		err := json.NewEncoder(os.Stdout).Encode(api.Encode(action))
		switch action.(type) {
		case api.RestartChrome:
			select {}
		case api.RunGate0:
			return errors.New("the front tab is yours")
		case api.Quit:
			cancel()
		}
		return err
	}
	if mode == "ended" {
		cancel()
		runTray(ctx, host)
		return
	}
	Run(ctx, host)
}

// panel reads and clicks a tray process as a desktop's panel does.
type panel struct {
	t          *testing.T
	icon, menu dbus.BusObject
	stdin      io.WriteCloser
	actions    chan api.Message
	exited     chan error
	log        string
}

func (d *desktop) startTray(t *testing.T, mode string) *panel {
	t.Helper()
	p := &panel{t: t, actions: make(chan api.Message, 64), exited: make(chan error, 1), log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	check(t, err)
	defer log.Close()
	tray := exec.CommandContext(t.Context(), os.Args[0])
	tray.Env = append(os.Environ(), trayMode+"="+mode, "WAYLAND_DISPLAY=", "GORACE=exitcode=0 atexit_sleep_ms=0")
	tray.Stderr = log
	p.stdin, err = tray.StdinPipe()
	check(t, err)
	stdout, err := tray.StdoutPipe()
	check(t, err)
	check(t, tray.Start())
	go func() {
		defer close(p.exited)
		for out := json.NewDecoder(stdout); ; {
			var action api.Message
			if out.Decode(&action) != nil {
				p.exited <- tray.Wait()
				return
			}
			p.actions <- action
		}
	}()
	t.Cleanup(p.checkLog)
	name := fmt.Sprintf("org.kde.StatusNotifierItem-%d-1", tray.Process.Pid)
	p.icon, p.menu = d.bus.Object(name, "/StatusNotifierItem"), d.bus.Object(name, "/StatusNotifierItem/menu")
	return p
}

// checkLog fails on any data race but systray's own, which guards its menu's version with one lock
// in refresh and another in GetLayout.
func (p *panel) checkLog() {
	_ = receive(p.t, p.exited) // it has been killed, unless the test stopped it
	for _, race := range strings.Split(contents(p.log), "WARNING: DATA RACE")[1:] {
		if !strings.Contains(race, "systray.refresh()") || !strings.Contains(race, ".GetLayout()") {
			p.t.Error("the tray has a data race")
		}
	}
	if p.t.Failed() {
		p.t.Logf("the tray's log:\n%s", contents(p.log))
	}
}

func (p *panel) publish(status model.Status) {
	p.t.Helper()
	check(p.t, json.NewEncoder(p.stdin).Encode(status))
}

// stop ends the tray's context, and requires a clean exit.
func (p *panel) stop() {
	p.t.Helper()
	p.stdin.Close()
	check(p.t, receive(p.t, p.exited))
}

type node struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

// visible returns the items by their labels, and a submenu's as "parent > child".
func (p *panel) visible() map[string]node {
	var revision uint32
	var root node
	if p.menu.Call("com.canonical.dbusmenu.GetLayout", 0, 0, -1, []string{}).Store(&revision, &root) != nil {
		return nil
	}
	found := map[string]node{}
	var walk func(string, node)
	walk = func(prefix string, parent node) {
		for _, child := range parent.Children {
			var n node
			check(p.t, child.Store(&n))
			if label, ok := n.Properties["label"].Value().(string); ok && n.Properties["visible"].Value() != false {
				found[prefix+strings.TrimSpace(label)] = n
				walk(prefix+label+" > ", n)
			}
		}
	}
	walk("", root)
	return found
}

func (p *panel) find(label string) (n node) {
	p.t.Helper()
	eventually(p.t, label, func() (ok bool) {
		n, ok = p.visible()[label]
		return ok
	})
	return n
}

func (p *panel) click(n node) {
	p.t.Helper()
	check(p.t, p.menu.Call("com.canonical.dbusmenu.Event", 0, n.ID, "clicked", dbus.MakeVariant(""), uint32(0)).Err)
}

// expect clicks an item, and requires this to be the next action that the host gets.
func (p *panel) expect(n node, want api.Request) {
	p.t.Helper()
	p.click(n)
	if got := receive(p.t, p.actions); string(got) != string(api.Encode(want)) {
		p.t.Fatalf("%v did %s, want %+v", n.Properties["label"], got, want)
	}
}

func (p *panel) property(name string) any {
	p.t.Helper()
	value, err := p.icon.GetProperty("org.kde.StatusNotifierItem." + name)
	check(p.t, err)
	return value.Value()
}
