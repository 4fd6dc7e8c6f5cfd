package launchd

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// parsePlist uses Python's parser, which shares nothing with our encoder.
func parsePlist(t *testing.T, path string) (keys map[string]any) {
	t.Helper()
	const program = `import json, plistlib, sys; json.dump(plistlib.load(open(sys.argv[1], "rb")), sys.stdout)`
	r := run(t.Context(), Command{"python3", "-c", program, path})
	if !r.ok() {
		t.Fatal(r.fail("python3 must be installed, and able to parse " + path))
	}
	check(t, json.Unmarshal([]byte(r.output), &keys))
	return keys
}

func TestPlistAndBundle(t *testing.T) {
	m := newMachine(t, "darwin")
	m.startTime = 0
	m.do(Service.Install)
	contents := filepath.Join(m.host.home, "Library/Application Support/tabwarden/tabwarden.app/Contents")

	info := parsePlist(t, filepath.Join(contents, "Info.plist"))
	if info["LSUIElement"] != true || info["CFBundleShortVersionString"] != "1.2.3" {
		t.Errorf("Info.plist holds %v", info)
	}
	if icon := read(t, filepath.Join(contents, "Resources", info["CFBundleIconFile"].(string))); icon != string(m.Icon) {
		t.Errorf("the icon holds %q", icon)
	}

	want := map[string]any{
		"Label":                       "local.tabwarden.agent",
		"AssociatedBundleIdentifiers": []any{info["CFBundleIdentifier"]},
		"ProgramArguments":            []any{filepath.Join(contents, "MacOS", info["CFBundleExecutable"].(string)), "run"},
		"EnvironmentVariables":        map[string]any{"PATH": m.Env["PATH"], "TABWARDEN_HOME": m.Home},
		"StandardOutPath":             m.LogDir + "/crash.log",
		"StandardErrorPath":           m.LogDir + "/crash.log",
		"LimitLoadToSessionType":      "Aqua",
		"RunAtLoad":                   true,
		"KeepAlive":                   map[string]any{"SuccessfulExit": false},
		"ThrottleInterval":            10.0,
		"ExitTimeOut":                 20.0,
		"AbandonProcessGroup":         true,
		"ProcessType":                 "Interactive",
	}
	if diff := cmp.Diff(want, parsePlist(t, newLaunchAgent(m.host, m.Service).definition())); diff != "" {
		t.Error(diff)
	}
}

func TestHomeInAProtectedFolder(t *testing.T) {
	on(t, "darwin", func(_ *testing.T, m *machine) {
		m.Home = filepath.Join(m.host.home, "documents/tabwarden")
		m.refuses(Service.Install, "Documents", "TABWARDEN_HOME")
		m.Home = filepath.Join(m.host.home, "Documents2")
		m.do(Service.Install)
	})
}
