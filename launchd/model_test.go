package launchd

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// awkward is a folder name that every layer of quoting has to survive.
const awkward = `Tom & "Jo's" <50%h> $HOME ${x} {{Name}} \n é`

// machine models one user's launchd or systemd, and the agent that it runs.
type machine struct {
	t *testing.T
	Service
	env map[string]string // the caller's environment
	ran []Command         // the commands that asked for a change

	loaded   bool      // launchd has the job
	pinned   string    // the binary that launchd loaded the job with
	goneAt   time.Time // when a job that was booted out will have gone
	exitTime time.Duration
	busy     int // how many more bootstraps fail although the job has gone
	disabled bool
	refusal  int // what bootstrap exits with while the job is off in Login Items
	noLogin  int // what launchctl exits with while nobody is logged in

	sealed    map[string]string // the bundle's files as codesign left them
	noSigning bool

	noBus   bool
	failed  bool     // systemd lists the unit as failed
	target  string   // what the unit is enabled for
	imports []string // the user manager's environment

	running   string // the contents of the agent's binary, while it runs
	starts    int
	answersAt time.Time
	startTime time.Duration
	byHand    bool
}

func newMachine(t *testing.T, goos string) *machine {
	root := t.TempDir()
	home := filepath.Join(root, awkward)
	m := &machine{t: t, env: map[string]string{}, exitTime: 3 * time.Second, startTime: 2 * time.Second}
	m.Service = Service{
		Binary:  filepath.Join(root, "tabwarden"),
		Home:    filepath.Join(home, "state"),
		LogDir:  filepath.Join(home, "state/logs"),
		Version: "v1.2.3",
		Icon:    []byte("icns\x00\xff"),
		Env:     map[string]string{"PATH": "/usr/bin:/" + awkward},
		Answers: m.answers,
		host: &host{
			os: goos, home: home, uid: 501,
			getenv:   func(name string) string { return m.env[name] },
			run:      m.run,
			register: replace,
		},
	}
	m.build("first")
	return m
}

// on runs test on each system, on a fake clock.
func on(t *testing.T, systems string, test func(*testing.T, *machine)) {
	for goos := range strings.FieldsSeq(systems) {
		t.Run(goos, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newMachine(t, goos)) })
		})
	}
}

const both = "darwin linux"

func (m *machine) build(contents string) {
	check(m.t, os.WriteFile(m.Binary, []byte(contents), 0o700))
}

func (m *machine) installedBinary() string {
	if m.host.os == "darwin" {
		return filepath.Join(newLaunchAgent(m.host, m.Service).bundle, "Contents/MacOS/tabwarden")
	}
	return newUserUnit(m.host, m.Service).binary
}

func (m *machine) answers(context.Context) error {
	if m.byHand || m.running != "" && !time.Now().Before(m.answersAt) {
		return nil
	}
	return errors.New("connection refused")
}

func (m *machine) spawn() {
	binary := read(m.t, m.installedBinary())
	if m.running != "" || !exists(m.LogDir) || m.loaded && binary != m.pinned {
		return
	}
	m.running, m.answersAt = strings.TrimSuffix(binary, signature), time.Now().Add(m.startTime)
	m.starts++
}

func (m *machine) quit() { m.running = "" }

func (m *machine) run(_ context.Context, c Command) result {
	if !slices.Contains(c, "print") && !slices.Contains(c, "--verify") && !slices.Contains(c, "show-environment") {
		m.ran = append(m.ran, c)
	}
	switch {
	case m.host.os == "darwin" && c[0] == "launchctl":
		return result{c, m.launchctl(c[1], c[2:]), "said launchctl"}
	case m.host.os == "darwin" && c[0] == "codesign":
		return result{c, m.codesign(strings.Join(c[1:len(c)-1], " "), c[len(c)-1]), "said codesign"}
	case m.host.os == "linux" && c[0] == "systemctl" && c[1] == "--user":
		code, output := m.systemctl(c[2], c[3:])
		return result{c, code, output}
	}
	m.t.Fatalf("unexpected command %s", c)
	return result{}
}

const signature = ", signed"

func (m *machine) codesign(flags, bundle string) int {
	if flags == "--force --sign -" && !m.noSigning {
		binary := m.installedBinary()
		check(m.t, os.WriteFile(binary, []byte(strings.TrimSuffix(read(m.t, binary), signature)+signature), 0o755))
		m.sealed = m.filesIn(bundle)
		return 0
	}
	if flags == "--verify --strict" && m.sealed != nil && maps.Equal(m.sealed, m.filesIn(bundle)) {
		return 0
	}
	return 1
}

func (m *machine) filesIn(folder string) map[string]string {
	files := map[string]string{}
	check(m.t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(m.t, path)
		}
		return nil
	}))
	return files
}

func (m *machine) launchctl(verb string, args []string) int {
	if m.noLogin != 0 {
		return m.noLogin
	}
	if !m.goneAt.IsZero() && !time.Now().Before(m.goneAt) {
		m.loaded, m.running, m.goneAt = false, "", time.Time{}
	}
	name := "local.tabwarden.agent"
	if m.Trial {
		name = "local.tabwarden.selftest"
	}
	job, plist := " gui/501/"+name, filepath.Join(m.host.home, "Library/LaunchAgents", name+".plist")
	switch verb + " " + strings.Join(args, " ") {
	case "print gui/501":
	case "print" + job:
		if !m.loaded {
			return 113
		}
	case "enable" + job:
		m.disabled = false
	case "bootstrap gui/501 " + plist:
		return m.bootstrap(plist)
	case "kickstart" + job:
		if !m.loaded {
			return 113
		}
		if !m.goneAt.IsZero() {
			return 37
		}
		m.spawn()
	case "bootout" + job:
		if !m.loaded {
			return 3
		}
		if !m.goneAt.IsZero() {
			return 36
		}
		m.goneAt = time.Now().Add(m.exitTime)
	default:
		m.t.Fatalf("unexpected launchctl %s %q", verb, args)
	}
	return 0
}

func (m *machine) bootstrap(plist string) int {
	m.busy--
	switch {
	case m.refusal != 0:
		return m.refusal
	case m.disabled:
		return 119
	case m.loaded || m.busy >= 0 || !exists(plist):
		return 5
	}
	m.loaded, m.pinned = true, read(m.t, m.installedBinary())
	m.spawn()
	return 0
}

func (m *machine) systemctl(verb string, args []string) (int, string) {
	name := "tabwarden.service"
	if m.Trial {
		name = "tabwarden-selftest.service"
	}
	unit := filepath.Join(m.host.home, ".config/systemd/user", name)
	switch {
	case m.noBus:
		return 1, "Failed to connect to bus: No medium found"
	case verb == "show-environment":
		return 0, strings.Join(m.imports, "\n")
	case verb == "import-environment":
		for _, name := range args {
			m.imports = append(m.imports, name+"="+m.env[name])
		}
		return 0, ""
	case !slices.Equal(args, []string{name}) || !exists(unit):
		return 5, "Unit not loaded."
	}
	switch verb {
	case "reenable":
		_, m.target, _ = strings.Cut(strings.TrimSpace(read(m.t, unit)), "WantedBy=")
	case "disable":
		m.target = ""
	case "start":
		if m.disabled {
			return 1, "Unit tabwarden.service is masked."
		}
		m.spawn()
	case "stop":
		m.failed, m.running = m.running != "", ""
	case "reset-failed":
		m.failed = false
	default:
		m.t.Fatalf("unexpected systemctl %s %q", verb, args)
	}
	return 0, ""
}

// do runs one of the service's methods, which must succeed.
func (m *machine) do(method func(Service, context.Context) error) {
	m.t.Helper()
	check(m.t, method(m.Service, m.t.Context()))
}

// refuses runs one of the service's methods, which must fail and say each of words.
func (m *machine) refuses(method func(Service, context.Context) error, words ...string) {
	m.t.Helper()
	wantError(m.t, method(m.Service, m.t.Context()), words...)
}

func (m *machine) wantAgent(binary string, starts int) {
	m.t.Helper()
	if err := m.answers(m.t.Context()); err != nil || m.running != binary || m.starts != starts {
		m.t.Fatalf("running %q after %d starts (%v), want %q answering after %d", m.running, m.starts, err, binary, starts)
	}
}

// wantFiles compares the files under the user's home with paths.
func (m *machine) wantFiles(paths ...string) {
	m.t.Helper()
	found := slices.Sorted(maps.Keys(m.filesIn(m.host.home)))
	if slices.Sort(paths); !slices.Equal(found, paths) {
		m.t.Fatalf("found %q, want %q", found, paths)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one that says %q", words)
	}
	wantText(t, err.Error(), words...)
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from:\n%s", word, text)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

// script puts a shell script first on PATH.
func script(t *testing.T, name, body string) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}
