package chrome

import (
	"strings"
	"testing"

	"tabwarden/chrome/profile"
)

func TestLaunchCommand(t *testing.T) {
	const always = "--user-data-dir=/p --no-first-run --no-default-browser-check --restore-last-session " +
		"--hide-crash-restore-bubble --disable-backgrounding-occluded-windows"
	const keep = " --disable-features=DestroyProfileOnBrowserClose"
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
		{Launch{Install: program, Pinned: "Profile 1"}, false, "chromium … --profile-directory=Profile 1"},
	} {
		c.launch.Profile = "/p"
		line := strings.Join(c.launch.command(c.root), " ")
		if got := strings.NewReplacer(always, "…", keep, "").Replace(line); got != c.want || !strings.Contains(line, keep) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestFeaturesAreMergedWithThePersons(t *testing.T) {
	for args, want := range map[string]string{
		"":                                 "--disable-features=Ours",
		"--disable-features=A,B --lang=en": "--disable-features=Ours,A,B --lang=en",
		"--disable-features=A -disable-features=Ours,,B":               "--disable-features=Ours,A,B",
		"--enable-features=A:x/y=z --enable-features=B":                "--disable-features=Ours --enable-features=A:x/y=z,B",
		"--disable-features --disable-features-x=A disable-features=B": "--disable-features=Ours --disable-features-x=A disable-features=B",
	} {
		if got := strings.Join(mergeFeatures(strings.Fields(args), "Ours"), " "); got != want {
			t.Errorf("%q: got %q", args, got)
		}
	}
}

func TestPinnedByTakesTheLast(t *testing.T) {
	if got := PinnedBy([]string{"--profile-directory=A", " -profile-directory=Profile 1", "--lang=en"}); got != "Profile 1" || PinnedBy(nil) != "" {
		t.Errorf("got %q", got)
	}
}

func TestAProcessIsPinnedByItsLastSwitch(t *testing.T) {
	p := Process{line: "chrome --profile-directory=Default --lang=en --profile-directory=Profile 1 --no-startup-window"}
	if got := p.Pinned(); got != "Profile 1" {
		t.Errorf("got %q", got)
	}
}

func TestEverydayChromeGetsNoProfileOfOurs(t *testing.T) {
	dir := t.TempDir()
	app, old := versionBundle(t, dir+"/Google Chrome.app", "156.0.1.2"), versionScript(t, dir+"/chromium", "Chromium 99.0.1.2")
	for want, paths := range map[string][]string{
		"/usr/bin/open -n -a " + app: {dir + "/Absent.app", app + "/Contents/MacOS/Google Chrome", old},
		old:                          {"absent", old, app},
		"":                           {dir + "/Absent.app", "absent", ""},
	} {
		if argv, err := everydayCommand(paths, false); strings.Join(argv, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", paths, argv, err)
		}
	}
}

func TestNewer(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"156.0.8078.100", "156.0.8078.99"}: true, {"157.0.1.0", "156.0.8078.99"}: true,
		{"156.0.1.2", "156.0.1.2"}: false, {"99.0.1.2", "156.0.1.2"}: false, {"", "156.0.1.2"}: false, {"156.0.1.2", ""}: false,
	} {
		if Newer(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
