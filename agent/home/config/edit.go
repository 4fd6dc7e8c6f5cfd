package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
)

var (
	windowValue    = regexp.MustCompile(`(?m)^([^#\n]*\bwindow["']?[ \t]*=[ \t]*)["'](?:shared|own)["']`)
	sessionsHeader = regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*\[[ \t]*sessions[ \t]*\].*\n`)
)

// SetOwnWindow sets `window` under [sessions] in config.toml, and keeps the rest of the file as it is.
func (h Home) SetOwnWindow(own bool) error {
	window := "shared"
	if own {
		window = "own"
	}
	path := h.Path(ConfigFile)
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := h.checkNotBlank(text, Config{}); err != nil {
		return err
	}
	want, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s has a mistake to mend first: %w", path, err)
	}
	if want.Strip.Window == window {
		return nil
	}
	want.Strip.Window = window
	edited := []byte(withWindow(string(text), window))
	if got, err := parse(edited); err != nil || !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%s is laid out in a way that only you should edit: set window = %q under [sessions]", path, window)
	}
	return renameio.WriteFile(path, edited, 0o600, renameio.WithExistingPermissions())
}

// withWindow edits the usual layouts of the file. What it makes of any other must be checked.
func withWindow(text, window string) string {
	if windowValue.MatchString(text) {
		return windowValue.ReplaceAllString(text, `${1}"`+window+`"`)
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	line := `window = "` + window + `"` + newline
	if header := sessionsHeader.FindStringIndex(text); header != nil {
		return text[:header[1]] + line + text[header[1]:]
	}
	if text != "" {
		text += newline
	}
	return text + "[sessions]" + newline + line
}
