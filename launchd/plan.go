package launchd

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

// Plan is what Install would do.
type Plan struct {
	Files    []File    `json:"files"`
	Commands []Command `json:"commands"`
}

// File is one file of an installation.
type File struct {
	Path    string `json:"path"`
	Text    string `json:"text,omitempty"`    // empty for the binary and the icon
	CopyOf  string `json:"copy_of,omitempty"` // set for the binary
	Changed bool   `json:"changed"`           // missing or different, and so to be written

	data []byte
	mode fs.FileMode
}

// Command is a program and its arguments.
type Command []string

// Plan describes Install and changes nothing.
func (s Service) Plan() (Plan, error) {
	ctx := context.Background()
	_, m, err := s.open()
	if err != nil {
		return Plan{}, err
	}
	files, err := s.files(ctx, m)
	if err != nil {
		return Plan{}, err
	}
	stop, seal, start := m.commands(ctx)
	if !anyChanged(files) {
		stop, seal = nil, nil
	}
	return Plan{Files: files, Commands: slices.Concat(stop, seal, start)}, nil
}

func (p Plan) String() string {
	var b strings.Builder
	for _, f := range p.Files {
		switch {
		case !f.Changed:
			fmt.Fprintf(&b, "Keep %s\n", f.Path)
		case f.CopyOf != "":
			fmt.Fprintf(&b, "Copy %s to %s\n", f.CopyOf, f.Path)
		default:
			fmt.Fprintf(&b, "Write %s\n", f.Path)
		}
		for line := range strings.Lines(f.Text) {
			b.WriteString("    " + line)
		}
	}
	b.WriteString("Run, as needed:\n")
	for _, c := range p.Commands {
		fmt.Fprintf(&b, "    %s\n", c)
	}
	return b.String()
}

var plainWord = regexp.MustCompile(`^[\w./=:-]+$`)

// String is the command as typed into a shell.
func (c Command) String() string {
	words := slices.Clone(c)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// files lists the installation, and marks what differs from the disk.
func (s Service) files(ctx context.Context, m manager) ([]File, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	return m.files(ctx, s)
}

// compared marks the files that differ from the disk.
func compared(files ...File) []File {
	for i, f := range files {
		files[i].Changed = !f.inPlace()
	}
	return files
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s Service) validate() error {
	for _, path := range []string{s.Home, s.LogDir} {
		if !filepath.IsAbs(path) || !printable(path) {
			return fmt.Errorf("the service cannot use the folder %q: set TABWARDEN_HOME to an absolute path with no control characters", path)
		}
	}
	for name, value := range s.Env {
		if !variableName.MatchString(name) || !printable(value) {
			return fmt.Errorf("the service cannot be given %s=%q: correct or unset that variable", name, value)
		}
	}
	return nil
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

func textFile(path, text string) File {
	return File{Path: path, Text: text, data: []byte(text), mode: 0o644}
}

// binaryFile holds the bytes in memory, so from and path may be the same file.
func binaryFile(path, from string) (File, error) {
	data, err := os.ReadFile(from)
	if err != nil {
		return File{}, fmt.Errorf("cannot read the program to install: %w", err)
	}
	return File{Path: path, CopyOf: from, data: data, mode: 0o755}, nil
}

func (f File) hasMode() bool {
	info, err := os.Lstat(f.Path)
	return err == nil && info.Mode() == f.mode
}

func (f File) inPlace() bool {
	if !f.hasMode() {
		return false
	}
	data, err := os.ReadFile(f.Path)
	return err == nil && bytes.Equal(data, f.data)
}

func anyChanged(files []File) bool {
	return slices.ContainsFunc(files, func(f File) bool { return f.Changed })
}

func write(h *host, files []File, definition string) error {
	for _, f := range files {
		if !f.Changed {
			continue
		}
		put := replace
		if f.Path == definition {
			put = h.register
		}
		if err := put(f); err != nil {
			return fmt.Errorf("cannot install %s (%w): correct that, then run `tabwarden install` again", f.Path, err)
		}
	}
	return nil
}

// replace makes a new file: a running binary cannot be written to, and a
// rewritten file would keep its quarantine attribute.
func replace(f File) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(f.Path, f.data, f.mode); err != nil {
		return err
	}
	return os.Chmod(f.Path, f.mode) // renameio keeps the old file's mode
}
