package chrome

import (
	"os"
	"slices"
	"strings"
	"testing"

	"tabwarden/chrome/profile"
)

func TestLaunchCommand(t *testing.T) {
	const always = "--user-data-dir=/p --no-first-run --no-default-browser-check --restore-last-session " +
		"--hide-crash-restore-bubble --disable-backgrounding-occluded-windows --enable-aggressive-domstorage-flushing"
	const keep = " --disable-features=DestroyProfileOnBrowserClose"
	program, app := Install{Program: "chromium"}, Install{Program: "C.app/chrome", Bundle: "C.app"}
	for _, c := range []struct {
		launch Launch
		root   bool
		want   string
	}{
		{Launch{Install: program, Port: 9333, Args: []string{"--lang=en"}}, false, "chromium … --remote-debugging-port=9333 --lang=en"},
		{Launch{Install: program, Pipe: "/h/pipe", Args: []string{"--disable-blink-features=A"}}, false,
			`/bin/sh -c pipe=$1; shift; exec "$@" 3<>"$pipe/in" 4<>"$pipe/out" tabwarden-chrome /h/pipe chromium … --remote-debugging-pipe --test-type --disable-blink-features=AutomationControlled,A`},
		{Launch{Install: program, Keychain: profile.SystemKeychain}, false, "chromium …"},
		{Launch{Install: program, Keychain: profile.MockKeychain}, false, "chromium … --use-mock-keychain --password-store=basic"},
		{Launch{Install: program}, true, "chromium … --no-sandbox"},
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
		if got := strings.Join(mergeList(mergeList(strings.Fields(args), "enable-features"), "disable-features", "Ours"), " "); got != want {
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

func TestAPrivateChromeOnAMacIsNotThePersonsApp(t *testing.T) {
	home := t.TempDir()
	older := versionBundle(t, home+"/Library/Caches/ms-playwright/chromium-1300/chrome-mac-arm64/Google Chrome for Testing.app", "150.0.1.2")
	newer := versionBundle(t, home+"/Library/Caches/ms-playwright/chromium-1310/chrome-mac-arm64/Google Chrome for Testing.app", "156.0.1.2")
	shell := home + "/.cache/puppeteer/chrome-headless-shell/mac_arm-156/shell/chrome-headless-shell"
	if err := os.MkdirAll(shell, 0o700); err != nil {
		t.Fatal(err)
	}
	cached := func(goos string, withExtensions bool) []string {
		return slices.DeleteFunc(privateCandidates(goos, home, withExtensions), func(path string) bool { return !strings.Contains(path, "ache") })
	}
	if got := cached("darwin", false); !slices.Equal(got, []string{newer, older, shell}) {
		t.Errorf("got %q", got)
	}
	if got := cached("darwin", true); !slices.Equal(got, []string{newer, older}) || len(cached("linux", false)) > 0 {
		t.Errorf("where site rules are needed: got %q", got)
	}
}

func TestWithoutPortsKeepsThePersonsResolverRules(t *testing.T) {
	got := WithoutPorts([]string{"--lang=en", "--host-resolver-rules=MAP * 10.0.0.1"}, 0, 9333)
	if len(got) != 2 || !strings.HasPrefix(got[0], "--host-resolver-rules=MAP localhost:9333 ~NOTFOUND,") || !strings.HasSuffix(got[0], ",MAP * 10.0.0.1") || strings.Contains(got[0], ":0 ") {
		t.Errorf("got %q", got)
	}
}
