package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSetOwnWindowKeepsTheRestOfTheFile(t *testing.T) {
	for before, want := range map[string]string{
		"":                                       "[sessions]\nwindow = \"own\"\n",
		"# mine\n[agent]\nkeep_awake = true":     "# mine\n[agent]\nkeep_awake = true\n\n[sessions]\nwindow = \"own\"\n",
		"[sessions] # tabs\r\nmax_tabs = 9\r\n":  "[sessions] # tabs\r\nwindow = \"own\"\r\nmax_tabs = 9\r\n",
		"[sessions]\n  window='shared' # so far": "[sessions]\n  window=\"own\" # so far",
		"[sessions]\n# window = \"shared\"\n":    "[sessions]\nwindow = \"own\"\n# window = \"shared\"\n",
		"sessions = { window = \"shared\" }\n":   "sessions = { window = \"own\" }\n",
		"[sessions]\nwindow = 'own'\n":           "[sessions]\nwindow = 'own'\n",
	} {
		home := Home(t.TempDir())
		if got, err := setOwnWindowIn(t, home, home.Path(ConfigFile), before); got != want || err != nil {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
		err := home.SetOwnWindow(false)
		if c, _ := home.Config(); c.Strip.Window != "shared" || err != nil {
			t.Errorf("%q: switched off, the window is %q (%v)", before, c.Strip.Window, err)
		}
	}
}

func TestSetOwnWindowLeavesWhatItCannotEditSafely(t *testing.T) {
	for before, cause := range map[string]string{
		"[sessions]\nmax_tab = 9\n":                "line 2",
		"sessions = { max_tabs = 9 }\n":            `set window = "own" under [sessions]`,
		"[chrome]\nargs = [\"--window='shared'\"]": `set window = "own" under [sessions]`,
	} {
		home := Home(t.TempDir())
		if got, err := setOwnWindowIn(t, home, home.Path(ConfigFile), before); got != before || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q became %q, with the error %v", before, got, err)
		}
	}
}

func TestSetOwnWindowWritesThroughALink(t *testing.T) {
	home, dotfile := Home(t.TempDir()), filepath.Join(t.TempDir(), "tabwarden.toml")
	if err := os.Symlink(dotfile, home.Path(ConfigFile)); err != nil {
		t.Fatal(err)
	}
	if got, err := setOwnWindowIn(t, home, dotfile, ""); !strings.Contains(got, "own") || err != nil {
		t.Errorf("the linked file is %q (%v)", got, err)
	}
}

func setOwnWindowIn(t *testing.T, home Home, path, text string) (edited string, err error) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	err = home.SetOwnWindow(true)
	data, _ := os.ReadFile(path)
	return string(data), err
}
