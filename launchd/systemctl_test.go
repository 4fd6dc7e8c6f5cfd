package launchd

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDesktopWaitsForItsDisplay(t *testing.T) {
	const server, desktop = "default.target", "graphical-session.target"
	for name, c := range map[string]struct {
		caller        map[string]string
		before, after []string // the user manager's environment
		target        string
	}{
		"server":           {target: server},
		"forwarded X":      {caller: map[string]string{"DISPLAY": "localhost:10", "SSH_CONNECTION": "x"}, target: server},
		"SSH to a desktop": {caller: map[string]string{"SSH_CONNECTION": "x"}, before: []string{"WAYLAND_DISPLAY=w"}, after: []string{"WAYLAND_DISPLAY=w"}, target: desktop},
		"nested display":   {caller: map[string]string{"DISPLAY": ":9"}, before: []string{"DISPLAY=:0"}, after: []string{"DISPLAY=:0"}, target: desktop},
		"bare X session":   {caller: map[string]string{"DISPLAY": ":0", "XAUTHORITY": "/x"}, after: []string{"DISPLAY=:0", "XAUTHORITY=/x"}, target: desktop},
	} {
		t.Run(name, func(t *testing.T) {
			on(t, "linux", func(t *testing.T, m *machine) {
				m.env, m.imports = c.caller, c.before
				m.do(Service.Install)
				if autostart := exists(newUserUnit(m.host, m.Service).autostart); m.target != c.target || autostart != (c.target == desktop) {
					t.Errorf("enabled for %s with autostart %v, want %s", m.target, autostart, c.target)
				}
				if diff := cmp.Diff(c.after, m.imports); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestDesktopNeverTurnsHeadlessUnasked(t *testing.T) {
	on(t, "linux", func(_ *testing.T, m *machine) {
		m.imports = []string{"DISPLAY=:0"}
		m.do(Service.Install)
		m.quit()
		m.imports = nil // logged out
		m.refuses(Service.Start, "not logged in", "headless")
		m.refuses(Service.Install, "not logged in")

		m.do(Service.Uninstall)
		m.do(Service.Install)
		m.wantAgent("first", 2)
	})
}

func TestNoUserBus(t *testing.T) {
	on(t, "linux", func(_ *testing.T, m *machine) {
		m.noBus = true
		m.refuses(Service.Install, "enable-linger", "No medium found")
		m.wantFiles()
		m.do(Service.Uninstall)
	})
}

func TestMaskedUnit(t *testing.T) {
	on(t, "linux", func(_ *testing.T, m *machine) {
		m.do(Service.Install)
		m.disabled = true
		m.refuses(Service.Restart, "unmask")
	})
}

func TestNoSystemd(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	m := newMachine(t, "linux")
	m.host.run = run
	m.refuses(Service.Install, "without systemd", "not found")
	m.wantFiles()
}
