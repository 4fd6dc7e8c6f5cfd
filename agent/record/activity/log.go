package activity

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

	_ "modernc.org/sqlite" // the driver
)

const version = 1

const schema = `
CREATE TABLE events (
	id      INTEGER PRIMARY KEY AUTOINCREMENT, -- in the order of writing; a line that takes in a repeat gets a new one
	time    INTEGER NOT NULL, -- nanoseconds since 1970
	session TEXT    NOT NULL,
	change  INTEGER NOT NULL, -- see Event.IsChange
	lane    INTEGER,          -- see Event.lane; NULL for what is never folded
	picture INTEGER,
	event   TEXT    NOT NULL  -- JSON
) STRICT;
CREATE INDEX by_time            ON events (time);
CREATE INDEX by_session         ON events (session, time);
CREATE INDEX changes_by_time    ON events (time) WHERE change;
CREATE INDEX changes_by_session ON events (session, time) WHERE change;
CREATE INDEX by_lane            ON events (lane) WHERE lane IS NOT NULL;
CREATE TABLE pictures (id INTEGER PRIMARY KEY, size INTEGER NOT NULL, jpeg BLOB NOT NULL) STRICT; -- the id is its time in microseconds
CREATE INDEX picture_sizes ON pictures (id, size);
CREATE TABLE imports (digest BLOB PRIMARY KEY, time INTEGER NOT NULL, through INTEGER NOT NULL) STRICT; -- see importOld
PRAGMA user_version = 1;
`

// With a write-ahead log and synchronous=NORMAL a commit costs no fsync, and survives the death of
// the process. secure_delete leaves nothing of an expired picture in the file.
const options = "mode=rw&_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(1)"

var errDamaged = errors.New("the record of activity is damaged")

// Log is the record in a SQLite file. Only the agent writes it, and any process may read it. It is
// safe for concurrent use, and follows a file that is replaced.
type Log struct {
	Path string

	opening  sync.Mutex
	db       *sql.DB
	file     fs.FileInfo // that db has open
	writable bool        // it has its tables, and the older files' events
}

// Close releases the file. A later call opens it again.
func (l *Log) Close() error {
	l.opening.Lock()
	defer l.opening.Unlock()
	return l.release()
}

func (l *Log) release() error {
	db := l.db
	l.db, l.writable = nil, false
	if db == nil {
		return nil
	}
	return db.Close()
}

// open returns the file that is at the path now. Only a writer creates or migrates it.
func (l *Log) open(ctx context.Context, writing bool) (*sql.DB, error) {
	l.opening.Lock()
	defer l.opening.Unlock()
	file, err := os.Stat(l.Path)
	if !os.SameFile(file, l.file) {
		_ = l.release() // Its file is no longer the record.
	}
	if writing && errors.Is(err, fs.ErrNotExist) {
		file, err = create(l.Path)
	}
	if err == nil && l.db == nil {
		l.file = file
		l.db, err = connect(l.Path)
	}
	if err == nil && writing && !l.writable {
		err = l.migrate(ctx, l.db)
		l.writable = err == nil
	}
	return l.db, err
}

// create makes an empty file. SQLite would make it readable by all, and gives its log the file's mode.
func create(path string) (fs.FileInfo, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

func connect(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: options}
	return sql.Open("sqlite", address.String())
}

// hasTables fails for anything but a new file or a record that this release knows.
func hasTables(ctx context.Context, db *sql.DB) (bool, error) {
	var found, objects int
	err := db.QueryRowContext(ctx, "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version").Scan(&found, &objects)
	switch {
	case err != nil:
		return false, err
	case found > version:
		return false, fmt.Errorf("its version is %d, and this release knows %d; upgrade tabwarden", found, version)
	case found <= 0 && objects > 0:
		return false, fmt.Errorf("%w: it is some other database", errDamaged)
	}
	return found == version, nil
}

// write runs work in one transaction.
func (l *Log) write(ctx context.Context, work func(*sql.Tx) error) error {
	db, err := l.open(ctx, true)
	if err == nil {
		err = transact(ctx, db, work)
	}
	return l.explain(err)
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	err = work(tx)
	if err != nil {
		return err
	}
	return tx.Commit()
}

// read runs work on the record. Until an agent has made the file, that is a copy of the older files in memory.
func (l *Log) read(ctx context.Context, work func(*sql.DB) error) error {
	var made bool
	db, err := l.open(ctx, false)
	if err == nil {
		made, err = hasTables(ctx, db)
	}
	switch {
	case made:
		err = work(db)
	case err == nil, errors.Is(err, fs.ErrNotExist):
		err = l.readOld(ctx, work)
	}
	return l.explain(err)
}

func (l *Log) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case isCorrupt(err):
		return fmt.Errorf("%s: %w; run `tabwarden repair` to move it aside", l.Path, err)
	}
	return fmt.Errorf("%s: %w", l.Path, err)
}
