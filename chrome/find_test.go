package chrome

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeProgram(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func versionScript(t *testing.T, path, version string) string {
	return writeProgram(t, path, "#!/bin/sh\necho '"+version+"'\n")
}

func versionBundle(t *testing.T, path, version string) string {
	writeProgram(t, path+"/Contents/Info.plist", fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict>
		<key>CFBundleExecutable</key><string>Google Chrome</string>
		<key>CFBundleShortVersionString</key><string>%s</string></dict></plist>`, version))
	return path
}

func TestFindAtAPath(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	script := versionScript(t, dir+"/chromium", "Chromium 149.0.1.2 built on Debian 13.1")
	app := versionBundle(t, dir+"/Google Chrome.app", "1000.0.1.2")
	inApp := Install{Program: app + "/Contents/MacOS/Google Chrome", Bundle: app}
	for path, want := range map[string]Install{"chromium": {Program: script}, script: {Program: script}, app: inApp, app + "/": inApp, inApp.Program: inApp} {
		if got, err := Find(t.Context(), path); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
	for _, c := range []struct{ path, want string }{
		{versionScript(t, dir+"/old", "Google Chrome 148.0.1.2"), "is version 148.0.1.2, and tabwarden needs version 149"},
		{versionBundle(t, dir+"/Old.app", "99.0.1.2"), "is version 99.0.1.2"},
		{versionScript(t, dir+"/firefox", "Mozilla Firefox 150.0"), "does not report a Chrome version"},
		{writeProgram(t, dir+"/broken", "#!/bin/sh\nexit 3"), "--version: exit status 3"},
		{dir + "/Absent.app", "no such file"},
		{"absent", "not found"},
	} {
		if _, err := Find(t.Context(), c.path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.path) {
			t.Errorf("%s: got %v, want %s", c.path, err, c.want)
		}
	}
}

func TestFindPrefersGoogleChromeIfNewEnough(t *testing.T) {
	const recent, old = "156.0.1.2", "120.0.1.2"
	for _, c := range []struct {
		installed map[string]string
		want      string
		tooOld    bool
	}{
		{map[string]string{"chromium": recent, "google-chrome-beta": recent, "google-chrome": recent}, "google-chrome", false},
		{map[string]string{"chromium": recent, "google-chrome-beta": recent}, "google-chrome-beta", false},
		{map[string]string{"chromium": recent, "google-chrome": old}, "chromium", false},
		{map[string]string{"chromium": old, "google-chrome": "broken"}, "", true},
		{nil, "", false},
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		for name, version := range c.installed {
			versionScript(t, dir+"/"+name, version)
		}
		got, err := firstUsable(t.Context(), candidates("linux", ""))
		if strings.TrimPrefix(got.Program, dir+"/") != c.want || (err == nil) != (c.want != "") || errors.Is(err, ErrTooOld) != c.tooOld {
			t.Errorf("%v: got %+v, %v", c.installed, got, err)
		}
	}
}

func TestFindOnMacOSLooksInBothApplicationFolders(t *testing.T) {
	apps := candidates("darwin", "/Users/ann")
	first := []string{"/Applications/Google Chrome.app", "/Users/ann/Applications/Google Chrome.app"}
	if !slices.Equal(apps[:2], first) || apps[len(apps)-1] != "/Users/ann/Applications/Chromium.app" {
		t.Errorf("got %q", apps)
	}
}
