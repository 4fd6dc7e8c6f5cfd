// Package restore makes a Chrome that is starting wait before it restores its tabs.
//
// Chrome looks through its session files from the newest down, and answers on its DevTools pipe
// meanwhile. It passes over, and deletes, one that has a header and nothing else, since a crash can
// leave such a file. So a named pipe with only that header in it keeps Chrome reading until we close
// the pipe, or die. None of Chrome's own files is touched.
package restore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	prefix = "Session_"
	newest = prefix + "99999999999999999" // microseconds since 1601
	draft  = "tabwarden-hold"             // is no session file to Chrome

	signature  = "SNSS"
	headerSize = 8
)

// folders hold the same session, and which of them is read depends on Chrome's version.
var folders = []string{"Sessions", "Sessions_Encrypted"}

// Hold keeps one profile's tabs from being restored. The zero Hold keeps nothing.
type Hold struct{ pipes []*pipe }

type pipe struct {
	folder string
	header []byte
	end    *os.File
}

// Held says whether a Chrome that starts now would wait.
func (h *Hold) Held() bool { return len(h.pipes) > 0 }

// Place holds the next Chrome that opens a profile's inner folder, if that has tabs to restore.
// The header is read only once, so each Chrome needs a Place of its own.
func (h *Hold) Place(inner string) error {
	err := h.Release()
	for _, name := range folders {
		p := pipeIn(filepath.Join(inner, name))
		if p.header != nil {
			err = errors.Join(err, p.put(p.create))
			h.keep(p)
		}
	}
	return err
}

// Resume takes over the hold of an agent that was killed. A Chrome would wait at that for ever.
func (h *Hold) Resume(inner string) (err error) {
	if h.Held() {
		return nil
	}
	for _, name := range folders {
		if path := filepath.Join(inner, name, newest); isPipe(path) {
			p := pipeIn(filepath.Dir(path))
			err = errors.Join(err, p.open(path))
			h.keep(p)
		}
	}
	return err
}

func (h *Hold) keep(p *pipe) {
	if p.end != nil {
		h.pipes = append(h.pipes, p)
	}
}

// Release lets Chrome go on. A plain file takes each pipe's place: had Chrome listed the name and
// then found nothing there, it could take that for the last session, and delete the real one.
func (h *Hold) Release() (err error) {
	for _, p := range h.pipes {
		failure := p.put(func(path string) error { return os.WriteFile(path, p.header, 0o600) })
		if !errors.Is(failure, fs.ErrNotExist) { // The profile has been moved.
			err = errors.Join(err, failure)
		}
		err = errors.Join(err, p.end.Close())
	}
	h.pipes = nil
	return err
}

func pipeIn(folder string) *pipe { return &pipe{folder: folder, header: latestHeader(folder)} }

// put makes a file aside, and gives it the newest session's name in one step.
func (p *pipe) put(create func(path string) error) error {
	aside := filepath.Join(p.folder, draft)
	_ = os.Remove(aside) // Mostly there is none.
	if err := create(aside); err != nil {
		return err
	}
	return os.Rename(aside, filepath.Join(p.folder, newest))
}

func (p *pipe) create(path string) error {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return p.open(path)
}

// open opens both ends at once, which waits for no reader.
func (p *pipe) open(path string) (err error) {
	if p.end, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
		_, err = p.end.Write(p.header)
	}
	return err
}

func isPipe(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}

// latestHeader returns how Chrome's own latest session file begins, or nil if there is none.
func latestHeader(folder string) []byte {
	entries, _ := os.ReadDir(folder)
	for _, entry := range slices.Backward(entries) {
		if name := entry.Name(); name == newest || !strings.HasPrefix(name, prefix) || !entry.Type().IsRegular() {
			continue
		}
		if header := readHeader(filepath.Join(folder, entry.Name())); header != nil {
			return header
		}
	}
	return nil
}

func readHeader(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(file, header); err != nil || !strings.HasPrefix(string(header), signature) {
		return nil
	}
	return header
}
