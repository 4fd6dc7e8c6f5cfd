package profile

import (
	"encoding/json"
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
	// Extensions are in Secure Preferences on macOS, and in Preferences on Linux.
	for _, name := range []string{"Local State", "Default/Preferences", "Default/Secure Preferences"} {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		if !json.Valid(data) {
			corrupt = append(corrupt, path)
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
		_ = json.Unmarshal(data, &file) // Other extensions' entries may have any shape.
		if entry := file.Extensions.Settings[extensionID]; entry.Path != "" {
			record = Record{Path: entry.Path, Disabled: !slices.Contains([]string{"", "[]", "0"}, string(entry.Reasons))}
		}
	}
	return record, corrupt
}
