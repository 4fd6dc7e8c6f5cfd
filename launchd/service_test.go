package launchd

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestLifecycle(t *testing.T) {
	on(t, both, func(t *testing.T, m *machine) {
		m.do(Service.Install)
		m.wantAgent("first", 1)
		check(t, os.Remove(m.Binary)) // the checkout goes away

		m.do(Service.Start)
		m.wantAgent("first", 1)
		m.do(Service.Restart)
		m.wantAgent("first", 2)

		m.quit()
		m.do(Service.Start)
		m.wantAgent("first", 3)

		for range 2 {
			m.do(Service.Stop)
			if m.running != "" || m.loaded || m.failed || !m.Installed() {
				t.Fatalf("after Stop: running %q, loaded %v, failed %v, installed %v", m.running, m.loaded, m.failed, m.Installed())
			}
		}
		check(t, os.RemoveAll(m.LogDir))
		m.do(Service.Restart)
		m.wantAgent("first", 4)
	})
}

func TestUpgradeRewritesOnlyWhatChanged(t *testing.T) {
	on(t, both, func(_ *testing.T, m *machine) {
		m.do(Service.Install)
		m.host.register = func(File) error { return errors.New("rewrote an unchanged definition") }
		m.do(Service.Install)
		m.wantAgent("first", 1)

		m.build("second")
		m.Version = "v2.0.0"
		m.do(Service.Install)
		m.wantAgent("second", 2)
	})
}

func TestInstallFromTheInstalledCopy(t *testing.T) {
	on(t, both, func(_ *testing.T, m *machine) {
		m.do(Service.Install)
		m.Binary = m.installedBinary()
		m.do(Service.Install)
		m.wantAgent("first", 1)

		m.Env["LANG"] = "C"
		m.do(Service.Install)
		m.wantAgent("first", 2)
	})
}

func TestInstallRestoresADamagedCopy(t *testing.T) {
	on(t, both, func(t *testing.T, m *machine) {
		m.do(Service.Install)
		check(t, os.Chmod(m.installedBinary(), 0o600))
		m.do(Service.Install)
		info, err := os.Stat(m.installedBinary())
		check(t, err)
		if info.Mode() != 0o755 {
			t.Errorf("the binary has mode %v", info.Mode())
		}
	})
}

func TestUninstallKeepsThePersonsFiles(t *testing.T) {
	on(t, both, func(t *testing.T, m *machine) {
		m.env["DISPLAY"] = ":0"
		m.do(Service.Install)
		record := filepath.Join(m.Home, "record")
		check(t, os.WriteFile(record, nil, 0o600))
		for range 2 {
			m.do(Service.Uninstall)
			m.wantFiles(record)
			if m.running != "" || m.target != "" || m.Installed() {
				t.Fatalf("running %q, enabled for %q, installed %v", m.running, m.target, m.Installed())
			}
		}
		m.refuses(Service.Start, "tabwarden install")
		m.refuses(Service.Stop, "tabwarden install")
		m.refuses(Service.Restart, "tabwarden install")
	})
}

func TestTrialLeavesTheRealServiceAlone(t *testing.T) {
	on(t, both, func(t *testing.T, m *machine) {
		m.env["DISPLAY"] = ":0"
		m.do(Service.Install)
		m.do(Service.Stop) // The model runs one job at a time, and fails on a command for the other.
		before := m.filesIn(m.host.home)

		m.Trial, m.Home = true, t.TempDir()
		m.build("second")
		m.do(Service.Install)
		m.do(Service.Restart)
		m.wantAgent("second", 3)
		m.do(Service.Uninstall)
		if diff := cmp.Diff(before, m.filesIn(m.host.home)); diff != "" || len(m.filesIn(m.Home)) > 0 {
			t.Errorf("the trial left %q, and changed:\n%s", m.filesIn(m.Home), diff)
		}
	})
}

func TestSilentAgentPointsAtTheLogs(t *testing.T) {
	on(t, both, func(t *testing.T, m *machine) {
		m.startTime = time.Hour
		m.refuses(Service.Install, "tabwarden logs", "connection refused", "crash.log")
		m.refuses(Service.Start, "tabwarden logs")
		m.refuses(Service.Restart, "tabwarden logs")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := m.Start(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Start gave %v after its context ended", err)
		}

		m.Answers = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		m.refuses(Service.Start, "tabwarden logs")
	})
}

func TestAgentStartedByHandIsNotTakenForTheService(t *testing.T) {
	on(t, both, func(_ *testing.T, m *machine) {
		m.byHand = true
		m.refuses(Service.Install, "outside the service")
		m.wantFiles()

		m.byHand = false
		m.do(Service.Install)
		m.quit()
		m.byHand = true
		m.refuses(Service.Restart, "outside the service")
		m.refuses(Service.Stop, "outside the service")
		m.do(Service.Uninstall)
	})
}

func TestBadInputChangesNothing(t *testing.T) {
	for advice, spoil := range map[string]func(*machine){
		"without sudo":          func(m *machine) { m.host.uid, m.env["SUDO_USER"] = 0, "tom" },
		"absolute path":         func(m *machine) { m.Home = "state" },
		"no control characters": func(m *machine) { m.LogDir += "\nlogs" },
		"unset that variable":   func(m *machine) { m.Env["A B"] = "c" },
		"cannot read":           func(m *machine) { m.Binary += ".gone" },
		"no service for plan9":  func(m *machine) { m.host.os = "plan9" },
	} {
		t.Run(advice, func(t *testing.T) {
			on(t, both, func(t *testing.T, m *machine) {
				spoil(m)
				m.refuses(Service.Install, advice)
				_, err := m.Plan()
				wantError(t, err, advice)
				m.wantFiles()
			})
		})
	}
}

func TestPlanIsWhatInstallDoes(t *testing.T) {
	on(t, both, func(t *testing.T, m *machine) {
		m.env["DISPLAY"] = ":0"
		plan, err := m.Plan()
		check(t, err)
		m.wantFiles()
		if len(m.ran) > 0 {
			t.Fatalf("Plan ran %q", m.ran)
		}

		m.do(Service.Install)
		var paths []string
		for _, f := range plan.Files {
			paths = append(paths, f.Path)
			if f.Text != "" && f.Text != read(t, f.Path) {
				t.Errorf("%s differs from its plan", f.Path)
			}
		}
		m.wantFiles(paths...)
		// kickstart only finds that the job is not loaded.
		ran := slices.DeleteFunc(m.ran, func(c Command) bool { return c[1] == "kickstart" })
		if diff := cmp.Diff(plan.Commands, ran); diff != "" {
			t.Error(diff)
		}

		wantText(t, plan.String(), "Copy "+m.Binary, "Write "+plan.Files[1].Path, "TABWARDEN_HOME", plan.Commands[0].String())
		encoded, err := json.Marshal(plan)
		check(t, err)
		wantText(t, string(encoded), `{"files":[{"path":`, `"copy_of":`, `"changed":true`, `"commands":[["`)

		again, err := m.Plan()
		check(t, err)
		if anyChanged(again.Files) || slices.Equal(again.Commands[0], plan.Commands[0]) {
			t.Errorf("a second Install would disturb the agent:\n%s", again)
		}
	})
}

func TestCommandSurvivesAShell(t *testing.T) {
	line := Command{"printf", "%s", awkward}.String()
	if r := run(t.Context(), Command{"sh", "-c", line}); r.output != awkward {
		t.Errorf("%s printed %q", line, r.output)
	}
}
