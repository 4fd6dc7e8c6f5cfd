package profile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// fill writes files in a folder, and returns the folder.
func fill(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestCreateWritesOnlyWhatIsMissing(t *testing.T) {
	for dir, want := range map[string]string{
		t.TempDir() + "/new": firstPreferences,
		fill(t, t.TempDir(), map[string]string{"Default/Preferences": "theirs"}): "theirs",
		fill(t, t.TempDir(), map[string]string{"Default/Cookies": "theirs"}):     firstPreferences,
		fill(t, t.TempDir(), map[string]string{"Last Version": "156"}):           "",
	} {
		if err := Create(dir); err != nil || read(dir+"/Default/Preferences") != want {
			t.Errorf("got %q, %v; want %q", read(dir+"/Default/Preferences"), err, want)
		}
	}
}

func TestIsEveryday(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	root, _ := os.UserConfigDir()
	fill(t, root, map[string]string{"Google/Chrome/Local State": "{}"})
	must(t, os.Symlink(root+"/Google/Chrome", root+"/link"))
	for dir, want := range map[string]bool{
		"Google/Chrome": true, "google-chrome/": true, "link": true, "Google/Chrome/Default": true, "chromium/Profile 1": true,
		"tabwarden/profile": false, "google-chrome-agents": false, "Google": false,
	} {
		if got := IsEveryday(root + "/" + dir); got != want {
			t.Errorf("%s: got %v", dir, got)
		}
	}
}

func TestMoveAsideOverwritesNothing(t *testing.T) {
	dir, moved := t.TempDir(), map[string]string{}
	for _, text := range []string{"first", "second", "third"} {
		aside, err := MoveAside(fill(t, dir, map[string]string{"file": text}) + "/file")
		must(t, err)
		moved[text] = aside
	}
	for text, aside := range moved {
		if got := read(aside); got != text {
			t.Errorf("%s has %q, want %q", aside, got, text)
		}
	}
	if _, err := MoveAside(dir + "/file"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("moving what has gone: %v", err)
	}
}

func TestCopyLeavesTheLockBehind(t *testing.T) {
	from, to := fill(t, t.TempDir(), map[string]string{"Default/Cookies": "logins"}), t.TempDir()+"/copy"
	must(t, os.Symlink("host-7", from+"/SingletonLock"), Copy(t.Context(), from, to))
	if read(to+"/Default/Cookies") != "logins" || ReadLock(to).PID != 0 || ReadLock(from).PID != 7 {
		t.Errorf("the copy has %q and %+v, and the original %+v", read(to+"/Default/Cookies"), ReadLock(to), ReadLock(from))
	}
}

var firstPreferences = preferencesIn(colours[0])

func TestEachProfileGetsAColourOfItsOwn(t *testing.T) {
	var others []string
	seen := map[string]bool{firstPreferences: true}
	for range len(colours) - 1 {
		dir := t.TempDir()
		err := CreateBeside(dir, others)
		made, _ := os.ReadFile(dir + "/Default/Preferences")
		if err != nil || seen[string(made)] || Plain(dir) {
			t.Fatalf("after %d: %s, %v", len(others), made, err)
		}
		seen[string(made)], others = true, append(others, dir)
	}
	if err := CreateBeside(t.TempDir(), others); err != nil {
		t.Errorf("with every colour taken: %v", err)
	}
}
