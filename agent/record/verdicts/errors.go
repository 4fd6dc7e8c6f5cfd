package verdicts

import (
	"context"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Any method of a Record may return these, wrapped.
var (
	ErrCorrupt = errors.New("the record of verdicts is damaged")
	ErrNewer   = errors.New("the record of verdicts was written by a newer release")
)

var (
	errGone    = errors.New("the file was replaced during the run")
	errNoIndex = errors.New("its -shm file cannot be opened")
)

// explain adds the file's name and the next step to an error.
func (r *Record) explain(err error) error {
	if err == nil {
		return nil
	}
	next := "check that it is a file that you may read and write"
	switch code := resultCode(err); {
	case errors.Is(err, ErrNewer):
		next = "upgrade tabwarden"
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
		fallthrough
	case errors.Is(err, ErrCorrupt):
		next = "run `tabwarden repair` to move it aside"
	case code == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR:
		next = "check that the disk has room"
	case busy(err):
		next = "close the program that has it locked"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, errGone):
		next = "try again"
	}
	return fmt.Errorf("%w, in %s; %s", err, r.path, next)
}

// busy tells whether another process was in the way. A reader also has to wait for a writer that is
// still building the log's index.
func busy(err error) bool {
	switch extendedCode(err) {
	case sqlite3.SQLITE_READONLY_RECOVERY, sqlite3.SQLITE_READONLY_CANTINIT:
		return true
	}
	return resultCode(err) == sqlite3.SQLITE_BUSY || resultCode(err) == sqlite3.SQLITE_PROTOCOL
}

// resultCode is SQLite's primary code for an error, or 0 if the error is not SQLite's.
func resultCode(err error) int { return extendedCode(err) & 0xff }

func extendedCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}
