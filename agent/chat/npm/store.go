package npm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tabwarden/agent/home/config"
)

const (
	refreshEvery = 24 * time.Hour
	folderPrefix = "copy-"
)

// Store is the folder of a package's copies. Any number of processes may share it.
type Store struct {
	Dir     string
	Package string
	// Try says whether a program works. No copy is used before it has.
	Try func(ctx context.Context, program string) error
}

// index says which copies have worked.
type index struct {
	Version int       `json:"version"`
	Copies  []Copy    `json:"copies"`  // the one in use, and then the one before it
	Checked time.Time `json:"checked"` // for a newer version
}

// Open returns the copy to run, and installs one if there is none. The copy stays on disk until
// hold is closed.
func (s Store) Open(ctx context.Context) (c Copy, hold io.Closer, err error) {
	if c, hold, ok := s.hold(); ok {
		return c, hold, nil
	}
	err = s.edit(ctx, func(known *index) error {
		if len(known.Copies) > 0 {
			return nil // Another process was quicker.
		}
		return s.upgrade(ctx, known)
	})
	if c, hold, ok := s.hold(); ok {
		return c, hold, nil
	} else if err == nil {
		err = fmt.Errorf("cannot lock a copy of %s in %s", s.Package, s.Dir)
	}
	return Copy{}, nil, err
}

// Refresh looks for a newer version, if a day has passed since the last look, and returns the copy
// that is then in use.
func (s Store) Refresh(ctx context.Context) (inUse Copy, err error) {
	err = s.edit(ctx, func(known *index) (err error) {
		if time.Since(known.Checked).Abs() >= refreshEvery {
			err = s.upgrade(ctx, known)
		}
		if len(known.Copies) > 0 {
			inUse = known.Copies[0]
		}
		return err
	})
	return inUse, err
}

// Mend tries a copy again after it has failed. If it no longer works, the one before it takes its
// place, or else a fresh one. If those fail too, the fault lies elsewhere, and the copy stays.
func (s Store) Mend(ctx context.Context, c Copy) (replaced bool, err error) {
	if s.Try(ctx, s.Path(c)) == nil {
		return false, nil
	}
	err = s.edit(ctx, func(known *index) error {
		others := index{Copies: slices.DeleteFunc(slices.Clone(known.Copies), func(other Copy) bool {
			return other == c || s.Try(ctx, s.Path(other)) != nil
		})}
		if len(others.Copies) == 0 {
			if err := s.upgrade(ctx, &others); err != nil {
				return err
			}
		}
		known.Copies = others.Copies
		return nil
	})
	return err == nil, err
}

// upgrade installs the latest version, and puts it first if it is new and works.
func (s Store) upgrade(ctx context.Context, known *index) error {
	c, err := s.install(ctx)
	if err == nil && (len(known.Copies) == 0 || known.Copies[0].Version != c.Version) {
		if err = s.Try(ctx, s.Path(c)); err != nil {
			err = fmt.Errorf("%s %s does not work: %w", s.Package, c.Version, err)
		} else {
			known.Copies = append([]Copy{c}, known.Copies[:min(1, len(known.Copies))]...)
		}
	}
	if ctx.Err() == nil {
		known.Checked = time.Now()
	}
	return err
}

func (s Store) indexPath() string { return filepath.Join(s.Dir, "index.json") }

// read leaves out copies whose program has gone. A damaged index lists none.
func (s Store) read() (index, error) {
	var known index
	if err := config.ReadJSON(s.indexPath(), &known); errors.Is(err, config.ErrCorrupt) {
		known = index{}
	} else if err != nil {
		return index{}, err
	}
	known.Version, known.Copies = 1, slices.DeleteFunc(known.Copies, s.missing)
	return known, nil
}

func (s Store) missing(c Copy) bool {
	_, err := os.Stat(s.Path(c))
	return err != nil
}

func (s Store) lockOf(folder string) *flock.Flock {
	return flock.New(filepath.Join(s.Dir, folder, "in-use.lock"))
}

func (s Store) hold() (Copy, io.Closer, bool) {
	known, _ := s.read() // Open meets any error again when it edits.
	for _, c := range known.Copies {
		lock := s.lockOf(c.Folder)
		if held, _ := lock.TryRLock(); held && !s.missing(c) {
			return c, lock, true
		}
		_ = lock.Close()
	}
	return Copy{}, nil, false
}

// edit takes turns with other processes to change the index, even if change fails.
func (s Store) edit(ctx context.Context, change func(*index) error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(s.Dir, "turn.lock"))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	known, err := s.read()
	if err != nil {
		return err
	}
	failure := change(&known)
	if err := config.WriteJSON(s.indexPath(), known); err != nil {
		return errors.Join(failure, err)
	}
	return errors.Join(failure, s.prune(known))
}

// prune removes the copies that the index does not list and no process holds.
func (s Store) prune(known index) error {
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		folder := entry.Name()
		if !strings.HasPrefix(folder, folderPrefix) || slices.ContainsFunc(known.Copies, func(c Copy) bool { return c.Folder == folder }) {
			continue
		}
		lock := s.lockOf(folder)
		if free, _ := lock.TryLock(); free {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, folder)))
		}
		_ = lock.Close()
	}
	return err
}
