package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func homeWith(t *testing.T, name, text string) Home {
	t.Helper()
	home := Home(t.TempDir())
	if err := os.WriteFile(home.Path(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestDefaults(t *testing.T) {
	home := Home(t.TempDir())
	want := Config{Version: 1, Chrome: Chrome{Profile: home.Path("profile")}, Strip: Strip{"shared", "long"}}
	want.Gateway.PopupsBehind, want.Sessions.MaxTabs = true, 200
	got, err := home.Config()
	if diff := cmp.Diff(want, got); err != nil || diff != "" || got.TidyAfter() != 0 {
		t.Error(err, diff)
	}
}

const everyKey = `version = 1
[chrome]
path = "chromium" # on PATH
profile = "/some/café dir"
debug_port = 9333
args = ["--lang=en"]
private_path = "shell"
launch = "exec"
[gateway]
port = 9444
allow = ["tracing"]
popups_behind = false
[sessions]
max_tabs = 5
tidy_after = "90m"
window = "own"
label = "short"
[gate0]
groups = ["Claude"]
[agent]
keep_awake = true
restart_when_updated = true
`

func TestEveryKeyHoweverItIsSaved(t *testing.T) {
	want := Config{Version: 1, Chrome: Chrome{"chromium", "/some/café dir", 9333, []string{"--lang=en"}, "shell", "exec"}}
	want.Gateway.Port, want.Gateway.Allow = 9444, []string{"tracing"}
	want.Sessions.MaxTabs, want.Sessions.TidyAfter = 5, "90m"
	want.Strip, want.Updates.Restart = Strip{"own", "short"}, true
	want.Gate0.Groups, want.Agent.KeepAwake = []string{"Claude"}, true
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(everyKey)
		return text
	}
	for name, text := range map[string]string{
		"plain":           everyKey,
		"BOM":             "\ufeff" + everyKey,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"CRLF":            strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"trailing spaces": strings.ReplaceAll(everyKey, "\n", " \t\n"),
		"no last break":   strings.TrimSpace(everyKey),
	} {
		got, err := homeWith(t, ConfigFile, text).Config()
		if diff := cmp.Diff(want, got); err != nil || diff != "" || got.TidyAfter() != 90*time.Minute {
			t.Error(name, err, diff)
		}
	}
}

func TestPathsAreResolved(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	for path, want := range map[string]string{"~/a b": "/home/ann/a b", "/a/b/": "/a/b", "a/b": "HOME/a/b", "/a/$b": "/a/$b"} {
		home := homeWith(t, ConfigFile, "[chrome]\npath = '"+path+"'\nprofile = '"+path+"'")
		want = strings.Replace(want, "HOME", string(home), 1)
		if c, err := home.Config(); c.Chrome.Path != want || c.Chrome.Profile != want {
			t.Errorf("%s: got %+v, %v; want %s", path, c.Chrome, err, want)
		}
	}
}

func TestEachMistakeNamesItsCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"[chrome]\n\nprofil = 'x'", `line 3: there is no setting "chrome.profil"`},
		{"path = 'x'", `line 1: there is no setting "path"`},
		{"\r\n[crome]\r\n", `line 2: there is no setting "crome"`},
		{"[chrome]\npath = chromium", `line 2, "path = chromium"`},
		{"[chrome]\npath = 'a'\npath = 'b'", "line 3"},
		{"[chrome]\ndebug_port = '9333'", `line 2, "debug_port = '9333'": the value is of the wrong kind`},
		{"[chrome]\nargs = '--lang=en'", `line 2, "args = '--lang=en'": the value is of the wrong kind`},
		{"[chrome]\npath = “chromium”", `line 2, "path = “chromium”": it has curly quotes`},
		{"[chrome]\npath\u00a0= 'x'", `line 2, "path\u00a0= 'x'": it has a no-break space`},
		{"{\\rtf1\\ansi\n[chrome]}", "rich text"},
		{"```toml\n[chrome]\n```", "Markdown fence"},
		{"[chrome]\rpath = 'x'\r", "line breaks"},
		{"[\x00a\x00g\x00e\x00n\x00t\x00]\x00", "save it as UTF-8"},
		{"version = 2", "upgrade tabwarden"},
		{"later = true\nversion = 2", "upgrade tabwarden"},
		{"chrome.profile = ''", "chrome.profile is empty"},
		{"chrome.profile = '/some/dir '", "chrome.profile is \"/some/dir \", with a space"},
		{"chrome.profile = '$HOME/dir'", "write ~/"},
		{`chrome.path = '/Applications/Google\ Chrome.app'`, "no backslash"},
		{"chrome.args = ['--user-data-dir=/x']", "chrome.args may not have"},
		{"chrome.args = ['-remote-debugging-address=x']", "chrome.args may not have"},
		{"chrome.args = [' --remote-allow-origins=*']", "chrome.args may not have"},
		{"chrome.args = ['—lang=en']", "long dash"},
		{"chrome.debug_port = 80", "chrome.debug_port is 80"},
		{"gateway.port = 65536", "gateway.port is 65536"},
		{"gateway.port = 9333\nchrome.debug_port = 9333", "are the same"},
		{"gateway.allow = ['all']", "gateway.allow"},
		{"sessions.max_tabs = 0", "sessions.max_tabs"},
		{"sessions.tidy_after = 'soon'", "sessions.tidy_after"},
		{"sessions.tidy_after = '-1h'", "sessions.tidy_after"},
		{"gate0.groups = []", "groups is empty"},
	} {
		home := homeWith(t, ConfigFile, c.text)
		if _, err := home.Config(); err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), home.Path(ConfigFile)) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}
