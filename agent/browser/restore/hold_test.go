package restore

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const (
	plain     = "SNSS\x03\x00\x00\x00"
	encrypted = "SNSS\x05\x00\x00\x00"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func profileWith(t *testing.T, files map[string]string) string {
	t.Helper()
	inner := t.TempDir()
	for name, contents := range files {
		path := filepath.Join(inner, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(contents), 0o600))
	}
	return inner
}

func namesIn(folder string) (names []string) {
	for _, entry := range must(os.ReadDir(folder)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestAReaderGetsItsFoldersHeaderAndThenTheEnd(t *testing.T) {
	files := map[string]string{
		"Sessions/Session_1": encrypted + "older", "Sessions/Session_2": plain + "tabs", "Sessions/Session_3": "SN", "Sessions/Tabs_4": encrypted,
		"Sessions_Encrypted/Session_2": encrypted + "tabs",
	}
	inner := profileWith(t, files)
	for folder, header := range map[string]string{"Sessions": plain, "Sessions_Encrypted": encrypted} {
		var hold Hold
		check(t, hold.Place(inner))
		path := filepath.Join(inner, folder, newest)
		if !hold.Held() || !isPipe(path) {
			t.Fatalf("%s is not held", folder)
		}
		early := must(os.Open(path))
		check(t, hold.Release())
		if got, late := must(io.ReadAll(early)), must(os.ReadFile(path)); string(got) != header || string(late) != header || hold.Held() {
			t.Errorf("in %s, an early reader got %q and a late one %q", folder, got, late)
		}
		check(t, early.Close())
	}
	for name, contents := range files {
		if got := must(os.ReadFile(filepath.Join(inner, name))); string(got) != contents {
			t.Errorf("%s now holds %q", name, got)
		}
	}
	if got := namesIn(filepath.Join(inner, "Sessions_Encrypted")); !slices.Equal(got, []string{"Session_2", newest}) {
		t.Errorf("left %q", got)
	}
}

func TestEachChromeGetsTheHeader(t *testing.T) {
	inner := profileWith(t, map[string]string{"Sessions/Session_1": plain})
	var hold Hold
	defer func() { check(t, hold.Release()) }()
	for range 2 {
		check(t, hold.Place(inner))
		if got := readHeader(filepath.Join(inner, "Sessions", newest)); string(got) != plain {
			t.Errorf("got %q", got)
		}
	}
}

func TestAProfileWithNoSessionIsLeftAlone(t *testing.T) {
	inner := profileWith(t, map[string]string{"Sessions/Session_1": "another format", "Sessions/" + newest: plain})
	var hold Hold
	check(t, hold.Place(inner))
	check(t, hold.Resume(inner))
	if hold.Held() || !slices.Equal(namesIn(inner), []string{"Sessions"}) {
		t.Errorf("held: %v, with %q", hold.Held(), namesIn(inner))
	}
}

func TestTheNextAgentFreesAReaderAtAKilledOnesPipe(t *testing.T) {
	for name, session := range map[string]string{"with a session": plain, "whose session has gone": ""} {
		t.Run(name, func(t *testing.T) {
			inner := profileWith(t, map[string]string{"Sessions/Session_1": plain})
			var killed, next Hold
			check(t, killed.Place(inner))
			check(t, killed.pipes[0].end.Close())
			check(t, os.WriteFile(filepath.Join(inner, "Sessions/Session_1"), []byte(session), 0o600))

			check(t, next.Resume(inner))
			if !next.Held() {
				t.Fatal("the pipe is nobody's")
			}
			reader := must(os.Open(filepath.Join(inner, "Sessions", newest)))
			defer reader.Close()
			check(t, next.Release())
			if got := must(io.ReadAll(reader)); string(got) != session {
				t.Errorf("got %q", got)
			}
		})
	}
}
