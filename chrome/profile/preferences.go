package profile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Record is what a profile's files say of an extension. They lag Chrome by up to ten seconds.
type Record struct {
	Path     string // "" if the extension is not recorded
	Disabled bool
}

// Inspect finds an extension's record, and the settings files that are corrupt.
func Inspect(dir, extensionID string) (record Record, corrupt []string) {
	return inspect(dir, Inner(dir), extensionID)
}

func inspect(dir, inner, extensionID string) (record Record, corrupt []string) {
	// Extensions are in Secure Preferences on macOS, and in Preferences on Linux.
	for _, path := range []string{filepath.Join(dir, "Local State"), filepath.Join(inner, "Preferences"), filepath.Join(inner, "Secure Preferences")} {
		data, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		var file struct {
			Extensions struct {
				Settings map[string]struct {
					Path    string
					Reasons json.RawMessage `json:"disable_reasons"` // a list; once it was a bit mask
				}
			}
		}
		// Only bad syntax is corruption: other extensions' entries may have any shape.
		if syntax := new(json.SyntaxError); errors.As(json.Unmarshal(data, &file), &syntax) {
			corrupt = append(corrupt, path)
		}
		if entry := file.Extensions.Settings[extensionID]; entry.Path != "" {
			record = Record{Path: entry.Path, Disabled: !slices.Contains([]string{"", "[]", "0"}, string(entry.Reasons))}
		}
	}
	return record, corrupt
}

// localState is the settings that all of a folder's profiles share.
type localState struct {
	Profile struct {
		LastUsed string `json:"last_used"`
	}
	Was struct{ Restarted bool }
}

// peek decodes what it can of one of Chrome's settings files. Inspect names those that are corrupt.
func peek[T any](path string) (settings T) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &settings)
	return settings
}

func readLocalState(dir string) localState {
	return peek[localState](filepath.Join(dir, "Local State"))
}

// Relaunching says whether the Chrome that has quit means to start itself again, as for an update.
func Relaunching(dir string) bool { return readLocalState(dir).Was.Restarted }

// Plain says whether the pinned profile has Chrome's own colours.
func Plain(dir string) bool {
	type preferences struct {
		Extensions *struct{ Theme struct{ ID string } }
	}
	extensions := peek[preferences](filepath.Join(Inner(dir), "Preferences")).Extensions
	return extensions != nil && extensions.Theme.ID == ""
}
