// Package verdicts keeps every run of Gate 0 in a SQLite file, which many processes write at once.
package verdicts

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// With a write-ahead log and synchronous=NORMAL, a commit costs no fsync. It survives the death of
// the process, and a power cut may lose the last commits but not the file. The busy timeout is
// short because it is deaf to contexts: use does the real waiting.
const options = "mode=rw&_txlock=immediate&_pragma=busy_timeout(20)&_pragma=synchronous(NORMAL)"

// maxWait is how long to wait for another process's lock when the context has no deadline.
const maxWait = 10 * time.Second

// Record is the file of verdicts. It is safe for concurrent use, and may be kept open while
// another process moves the file aside.
type Record struct {
	path string

	mu   sync.Mutex
	db   *sql.DB     // nil until first use
	file fs.FileInfo // the file that db has open
}

// At names the record in a file. Nothing is opened until it is used, and only Begin creates it.
func At(path string) *Record { return &Record{path: path} }

// Close releases the file. A later call opens it again.
func (r *Record) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.release()
}

func (r *Record) release() error {
	db := r.db
	if db == nil {
		return nil
	}
	r.db = nil
	return db.Close()
}

// read runs work on the record, unless there is none yet.
func (r *Record) read(ctx context.Context, work func(*sql.DB) error) error {
	if err := r.use(ctx, work); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// use runs work on the record, again and again while other processes have it locked.
func (r *Record) use(ctx context.Context, work func(*sql.DB) error) error {
	giveUp, ok := ctx.Deadline()
	if !ok {
		giveUp = time.Now().Add(maxWait)
	}
	for {
		db, err := r.open()
		if err == nil {
			err = upgrade(ctx, db)
		}
		if err == nil {
			err = work(db)
		}
		if !busy(err) || time.Now().After(giveUp) {
			return r.explain(err)
		}
		// SQLite refuses some locks without waiting, such as the one for turning on the log.
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return r.explain(err)
		}
	}
}

// open returns a handle on the file that is at the path now.
func (r *Record) open() (*sql.DB, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	creating.RLock()
	file, err := os.Stat(r.path)
	creating.RUnlock()
	if err != nil {
		return nil, err
	}
	if r.db != nil && os.SameFile(file, r.file) {
		return r.db, nil
	}
	_ = r.release() // its file is no longer the record
	path, err := filepath.Abs(r.path)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	r.db, r.file = db, file
	return db, nil
}

// Closing any descriptor of a file drops all of the process's locks on it, SQLite's included. So
// nothing may open a new file until create has closed it.
var creating sync.RWMutex

// create makes the file if it is missing. SQLite would make it readable by all, and gives its log
// whatever mode the file has.
func (r *Record) create() error {
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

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
	return fmt.Errorf("%s: %w; %s", r.path, err, next)
}

func busy(err error) bool {
	code := resultCode(err)
	return code == sqlite3.SQLITE_BUSY || code == sqlite3.SQLITE_PROTOCOL
}

// resultCode is SQLite's primary code for an error, or 0 if the error is not SQLite's.
func resultCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
