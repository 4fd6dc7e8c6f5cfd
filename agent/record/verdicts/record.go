// Package verdicts keeps every run of Gate 0 in a SQLite file, which many processes write at once.
package verdicts

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Record is the file of verdicts. It is safe for concurrent use, and may be kept open while
// another process moves the file aside.
type Record struct {
	path string

	mu   sync.Mutex
	db   *sql.DB     // for writing; nil until first use
	file fs.FileInfo // the file that db has open
}

// At names the record in a file. Nothing is opened until it is used, and only Begin creates it.
func At(path string) *Record { return &Record{path: path} }

// Close releases the file after writing. A later call opens it again.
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

// turns keeps a process's writers apart from its readers. SQLite maps the log's index once for the
// whole process, so a writer that started during a read would find it read-only.
var turns sync.RWMutex

// use runs work that writes to the record.
func (r *Record) use(ctx context.Context, work func(*sql.DB) error) error {
	return r.retry(ctx, func() error {
		turns.Lock()
		defer turns.Unlock()
		db, err := r.open()
		if err == nil {
			err = upgrade(ctx, db)
		}
		if err == nil {
			err = work(db)
		}
		return err
	})
}

const (
	// maxWait is how long to wait for another process's lock when the context has no deadline.
	maxWait = 10 * time.Second
	// lastWord is kept back from a deadline, so that the caller hears of the lock and not of the time.
	lastWord = 100 * time.Millisecond
)

// retry makes an attempt again and again while other processes are in its way.
func (r *Record) retry(ctx context.Context, attempt func() error) error {
	giveUp := time.Now().Add(maxWait)
	if deadline, ok := ctx.Deadline(); ok {
		giveUp = deadline.Add(-lastWord)
	}
	for {
		err := attempt()
		if passing := busy(err) || errors.Is(err, errNoIndex); !passing || time.Now().After(giveUp) {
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

// With a write-ahead log and synchronous=NORMAL, a commit costs no fsync. It survives the death of
// the process, and a power cut may lose the last commits but not the file.
const forWriting = "mode=rw&_txlock=immediate&_pragma=synchronous(NORMAL)"

// open returns a handle for writing to the file that is at the path now.
func (r *Record) open() (*sql.DB, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	file, err := os.Stat(r.path)
	if err != nil {
		return nil, err
	}
	if r.db != nil && os.SameFile(file, r.file) {
		return r.db, nil
	}
	_ = r.release() // its file is no longer the record
	r.db, err = connect(r.path, forWriting)
	r.file = file
	return r.db, err
}

func connect(path, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The busy timeout is short because it is deaf to contexts: retry does the real waiting.
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(20)&" + options}
	db, err := sql.Open("sqlite", address.String())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// create makes the record's file if it is missing. SQLite would make it readable by all, and gives
// its log whatever mode the file has.
func (r *Record) create() error {
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	turns.Lock()
	defer turns.Unlock()
	return touch(r.path)
}

var touching sync.Mutex

// touch makes an empty, private file unless there is one. Closing any descriptor of a file drops all
// of the process's locks on it, SQLite's included, so no other call returns before the close.
func touch(path string) error {
	touching.Lock()
	defer touching.Unlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
