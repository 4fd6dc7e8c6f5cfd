package chrome

import (
	"strings"
	"testing"

	"tabwarden/chrome/profile"
)

func TestLaunchCommand(t *testing.T) {
	const always = "--user-data-dir=/p --no-first-run --no-default-browser-check --restore-last-session " +
		"--hide-crash-restore-bubble --disable-backgrounding-occluded-windows"
	program, app := Install{Program: "chromium"}, Install{Program: "C.app/chrome", Bundle: "C.app"}
	for _, c := range []struct {
		launch Launch
		root   bool
		want   string
	}{
		{Launch{Install: program, Port: 9333, Args: []string{"--lang=en"}}, false, "chromium … --remote-debugging-port=9333 --lang=en"},
		{Launch{Install: program, Keychain: profile.SystemKeychain}, false, "chromium …"},
		{Launch{Install: program, Keychain: profile.MockKeychain}, false, "chromium … --use-mock-keychain --password-store=basic"},
		{Launch{Install: program}, true, "chromium … --no-sandbox"},
		{Launch{Install: app, Log: "log"}, false, "/usr/bin/open -n -g -a C.app --stdout log --stderr log --args …"},
		{Launch{Install: app, Exec: true}, false, "C.app/chrome …"},
		{Launch{Install: app, Headless: true}, false, "C.app/chrome … --headless"},
	} {
		c.launch.Profile = "/p"
		if got := strings.Replace(strings.Join(c.launch.command(c.root), " "), always, "…", 1); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
