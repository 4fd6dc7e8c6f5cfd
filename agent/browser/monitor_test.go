package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/chrome"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700))
	return path
}

// silentHolder starts a process that holds a profile, and never answers.
func silentHolder(t *testing.T, dir string) *chrome.Process {
	program := filepath.Join(t.TempDir(), "chrome")
	must(t, os.Symlink("/bin/sh", program))
	cmd := exec.Command(program, "-c", "echo; read x", "chrome", "--user-data-dir="+dir)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
	_, _ = stdout.Read(make([]byte, 1))
	must(t, os.Symlink(fmt.Sprint("host-", cmd.Process.Pid), dir+"/SingletonLock"))
	holder, err := chrome.Holder(dir)
	must(t, err)
	return holder
}

func TestAChromeThatHasNeverAnsweredIsNamedAndThenRestarted(t *testing.T) {
	for name, c := range map[string]struct {
		mode                Mode
		ours, keepOff, ends bool
		code                string
	}{
		"frozen":                    {mode: Supervising, ends: true, code: "chrome_frozen"},
		"frozen, and our own":       {mode: Supervising, ours: true, ends: true, code: "chrome_frozen"},
		"frozen, but not kept":      {mode: Supervising, keepOff: true, code: "chrome_frozen"},
		"frozen, and only examined": {mode: Observing, code: "chrome_frozen"},
	} {
		t.Run(name, func(t *testing.T) {
			s, f := &monitor{mode: c.mode, launcher: &launcher{}}, &findings{state: config.State{Stopped: c.keepOff}}
			f.config.Chrome.Profile = t.TempDir()
			if c.ours {
				s.launcher.started = time.Now()
			}
			holder := silentHolder(t, f.config.Chrome.Profile)
			for range missesUntilRestart - 1 {
				s.noteSilence(t.Context(), f, holder)
			}
			if len(f.problems) != missesUntilRestart-missesUntilFrozen || f.problems[0].Code != c.code || !holder.Alive() {
				t.Fatalf("too early, or misnamed: %+v", f.problems)
			}
			s.noteSilence(t.Context(), f, holder)
			if holder.Alive() == c.ends {
				t.Errorf("alive: %v", holder.Alive())
			}
		})
	}
}

func TestChromeIsStartedAgainButNotDuringALogout(t *testing.T) {
	for name, c := range map[string]struct {
		loggingOut, relaunching, crashed, requested bool
		starts                                      bool
		state                                       model.ChromeState
	}{
		"a quit":                    {starts: true, state: model.ChromeStarting},
		"a logout":                  {loggingOut: true, state: model.ChromeStopped},
		"a request during a logout": {loggingOut: true, requested: true, starts: true, state: model.ChromeStarting},
		"an update":                 {relaunching: true, starts: true, state: model.ChromeStarting},
		"a crash after an update":   {relaunching: true, crashed: true, starts: true, state: model.ChromeStarting},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := &launcher{home: config.Home(dir), mode: Supervising, holdOff: func() bool { return c.loggingOut }}
			s.launches = launches{present: !c.requested, answered: true, requested: c.requested}
			f := &findings{}
			f.config.Chrome = config.Chrome{Profile: dir + "/profile", Path: write(t, dir+"/chrome", "#!/bin/sh\necho Chromium 156.0.1.2\n")}
			write(t, dir+"/logs/chrome.log", "")
			write(t, dir+"/profile/Local State", fmt.Sprintf(`{"was": {"restarted": %v}}`, c.relaunching))
			if c.crashed {
				f.lock.PID = 1
				f.lock.Host, _ = os.Hostname()
			}
			s.checkAbsence(t.Context(), f)
			if s.started.IsZero() {
				s.notBefore = s.notBefore.Add(-2 * quitGrace) // The usual wait has passed.
				s.checkAbsence(t.Context(), f)
			}
			if started := !s.started.IsZero(); started != c.starts || !f.chrome.Is(c.state) || f.problems != nil {
				t.Errorf("started: %v, with %+v and %+v", started, f.chrome, f.problems)
			}
		})
	}
}

func TestAChromeWithNoPipeIsRestartedOnlyByAnAgentThatDidNotStartIt(t *testing.T) {
	for _, c := range []struct {
		mode       Mode
		ours, ends bool
	}{{Supervising, false, true}, {Supervising, true, false}, {Observing, false, false}} {
		s, f := &monitor{mode: c.mode, launcher: &launcher{}}, &findings{}
		if c.ours {
			s.launcher.started = time.Now()
		}
		holder := silentHolder(t, t.TempDir())
		s.replacePipeless(t.Context(), f, holder)
		if named := len(f.problems) == 1 && f.problems[0].Code == "chrome_no_port"; holder.Alive() == c.ends || named == c.ends {
			t.Errorf("%+v: alive: %v, with %+v", c, holder.Alive(), f.problems)
		}
	}
}

func TestAnUnusedProfileIsSearchedOnlyWhenThereIsASignOfChrome(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux names a process after the link that started it")
	}
	for name, c := range map[string]struct{ locked, needed, wasThere, found bool }{
		"no sign":              {},
		"a lock":               {locked: true, found: true},
		"a session's need":     {needed: true, found: true},
		"one at the last look": {wasThere: true, found: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			holder := silentHolder(t, dir)
			if !c.locked {
				must(t, os.Remove(dir+"/SingletonLock"))
			}
			m := &monitor{launcher: &launcher{needed: new(atomic.Bool), launches: launches{present: c.wasThere}}}
			m.launcher.needed.Store(c.needed)
			got, err := m.findHolder(dir)
			must(t, err)
			if (got != nil && got.PID == holder.PID) != c.found {
				t.Errorf("got %+v", got)
			}
		})
	}
}
