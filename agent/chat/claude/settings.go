package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const serversKey = "mcpServers"

// settings is a client's JSON file, as it was read.
type settings struct {
	path    string
	data    []byte // nil if there is no file
	top     object
	key     string
	section object // of top, under that key
}

func readSettings(path, key string) (s settings, err error) {
	s.path, s.key = path, key
	if s.data, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), s.data)
	if err == nil {
		s.top, err = parseObject(text)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w: correct that, then run this again", path, err)
	}
	if s.section, err = parseObject(s.top.get(key)); err != nil {
		return s, fmt.Errorf("%s: %s must be an object, in {braces}: correct that, then run this again", path, key)
	}
	return s, nil
}

// backUp copies the file to a new one beside it, which is private since such files hold keys.
func (s settings) backUp() (path string, err error) {
	if s.data == nil {
		return "", nil
	}
	if err := unix.Access(s.path, unix.W_OK); err != nil {
		return "", fmt.Errorf("%s is read-only (%w): make it writable, then run this again", s.path, err)
	}
	backup, err := os.CreateTemp(filepath.Dir(s.path), filepath.Base(s.path)+time.Now().Format(".2006-01-02-*.bak"))
	if err == nil {
		_, err = backup.Write(s.data)
		err = errors.Join(err, backup.Sync(), backup.Close())
	}
	if err != nil {
		return "", fmt.Errorf("cannot back up %s, so it is unchanged: %w", s.path, err)
	}
	return backup.Name(), nil
}

// write replaces the file, whole or not at all, with one that has this section. It keeps the file's mode.
func (s settings) write(section object) error {
	var text bytes.Buffer
	if err := json.Indent(&text, s.top.with(s.key, section.raw()).raw(), "", "  "); err != nil {
		return err
	}
	text.WriteByte('\n')
	path := s.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // People keep such files in a folder of dotfiles.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, text.Bytes(), 0o600)
}
