package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// A profile folder has one inner folder for each of what Chrome's menu calls profiles. Left to
// itself Chrome opens the one that was used last, so the shared one is pinned by name.
const (
	pinFile      = "tabwarden-pin.json"
	firstProfile = "Default"
)

type pin struct {
	Version   int    `json:"version"`
	Directory string `json:"directory"`
}

// Pinned names the inner folder that is shared: the one on record, or else the one to pin.
func Pinned(dir string) (string, error) {
	path := filepath.Join(dir, pinFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return choose(dir), nil
	} else if err != nil {
		return "", err
	}
	var p pin
	if json.Unmarshal(data, &p) != nil || p.Version != 1 || !isName(p.Directory) {
		return "", fmt.Errorf(`%s must read like {"version": 1, "directory": "Default"}, and a wrong guess would lend out another account`, path)
	}
	return p.Directory, nil
}

// choose stays with the profile that has been shared so far, though another may have been used since.
func choose(dir string) string {
	last := readLocalState(dir).Profile.LastUsed
	record, _ := inspect(dir, filepath.Join(dir, firstProfile), ourExtension)
	if record.Path != "" || !isName(last) || !isOwn(last) || !fileExists(filepath.Join(dir, last)) {
		return firstProfile
	}
	return last
}

func isName(name string) bool {
	return filepath.IsLocal(name) && name != "." && filepath.Base(name) == name
}

// Pin records which inner folder is shared.
func Pin(dir, name string) error {
	if !isName(name) {
		return fmt.Errorf(`%q is not the name of a folder in the profile: use one such as "Default" or "Profile 1"`, name)
	}
	if now, _ := Pinned(dir); now == name && fileExists(filepath.Join(dir, pinFile)) {
		return nil
	}
	data, err := json.Marshal(pin{Version: 1, Directory: name})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, pinFile), data, 0o600)
}

// Inner is the path of the pinned folder. Ask Pinned before starting Chrome, since this hides its error.
func Inner(dir string) string {
	name, err := Pinned(dir)
	if err != nil {
		name = choose(dir)
	}
	return filepath.Join(dir, name)
}

// Alone says whether the inner folder with this name is the only profile that Chrome has ever opened.
func Alone(dir, name string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		has := func(file string) bool { return fileExists(filepath.Join(dir, entry.Name(), file)) }
		// Chrome makes the databases as it opens a profile, and writes the preferences much later.
		return entry.Name() != name && isOwn(entry.Name()) && slices.ContainsFunc([]string{"Preferences", "History", "Web Data"}, has)
	})
}

// isOwn leaves out the profiles that Chrome keeps for guests and for its profile picker.
func isOwn(name string) bool { return name != "Guest Profile" && name != "System Profile" }
