package launchd

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestSystemdAcceptsTheUnit(t *testing.T) {
	for name, display := range map[string]string{"server": "", "desktop": ":0"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "linux")
			m.startTime, m.env["DISPLAY"] = 0, display
			m.do(Service.Install)
			t.Setenv("HOME", t.TempDir())
			t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
			unit := filepath.Join(t.TempDir(), unitName)
			check(t, os.WriteFile(unit, []byte(read(t, newUserUnit(m.host, m.Service).definition())), 0o644))
			verify := Command{"systemd-analyze", "--user", "--man=no", "verify", unit}

			// A setting that it ignores is only a warning, with exit code 0.
			if r := run(t.Context(), verify); !r.ok() || strings.Contains(r.output, unitName) {
				t.Fatal(r.fail("systemd-analyze must be installed, and have nothing to say about the unit"))
			}

			// At this level it prints the unit as it understood it.
			t.Setenv("SYSTEMD_LOG_LEVEL", "debug")
			parsed := run(t.Context(), verify).output
			wantText(t, parsed,
				"Environment: PATH="+m.Env["PATH"]+"\n",
				"Environment: TABWARDEN_HOME="+m.Home+"\n",
				"Restart: on-failure\n", "KillMode: process\n", "OOMPolicy: continue\n")
			if waits := strings.Contains(parsed, "After: graphical-session.target"); waits != (display != "") {
				t.Errorf("waits for the desktop: %v", waits)
			}

			// The command is printed in a shell's quoting. systemd halves "$$" only as it starts it.
			_, line, _ := strings.Cut(parsed, "Command Line: ")
			line, _, _ = strings.Cut(line, "\n")
			check(t, os.WriteFile(m.installedBinary(), []byte("#!/bin/sh\necho started \"$@\"\n"), 0o755))
			if r := run(t.Context(), Command{"sh", "-c", strings.ReplaceAll(line, `\$\$`, `\$`)}); r.output != "started run" {
				t.Errorf("%s printed %q", line, r.output)
			}
		})
	}
}

// On macOS the library would write to the real home, whatever HOME says.
func TestLibraryWritesTheTextVerbatim(t *testing.T) {
	m := newMachine(t, "linux")
	m.startTime, m.host.register = 0, register
	t.Setenv("HOME", m.host.home)
	script(t, "systemctl", "exit 0")
	defer syscall.Umask(syscall.Umask(0o077))

	for _, lang := range []string{"first", "{{second"} {
		m.Env["LANG"] = lang
		m.do(Service.Install)
		plan, err := m.Plan()
		check(t, err)
		if anyChanged(plan.Files) {
			t.Fatalf("the disk differs from the plan:\n%s", plan)
		}
	}
}
