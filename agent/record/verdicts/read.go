package verdicts

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	sqlite3 "modernc.org/sqlite/lib"
)

// An ordinary connection locks all others out while it builds the log's index on opening, and while
// it folds the log into the file on closing. A reader that froze there, such as the agent, would
// keep that very failure off the record. With the index read-only too, it does neither.
const forReading = "mode=ro&readonly_shm=1"

// From SQLite's file formats.
const (
	pageSize      = 4096
	logHeaderSize = 32
	logMagic      = "\x37\x7f\x06"
)

// readOptions makes an exception for a log that is junk, or a header alone, as a killed run can
// leave it. With a read-only index, SQLite waits in vain for such a log to make sense.
func (r *Record) readOptions() string {
	log, err := os.Open(r.path + "-wal")
	if err != nil {
		return forReading
	}
	defer log.Close()
	start, _ := io.ReadAll(io.LimitReader(log, logHeaderSize+1))
	if len(start) == logHeaderSize || len(start) > logHeaderSize && !bytes.HasPrefix(start, []byte(logMagic)) {
		return "mode=ro"
	}
	return forReading
}

var errOlder = errors.New("the file is of an earlier version")

// read runs work on the record, unless there is none yet. It upgrades an earlier release's file first.
func (r *Record) read(ctx context.Context, work func(querier) error) error {
	attempt := func() error { return r.readOnce(ctx, work) }
	if err := r.retry(ctx, attempt); !errors.Is(err, errOlder) {
		return err
	}
	writer := At(r.path)
	if err := errors.Join(writer.use(ctx, func(*sql.DB) error { return nil }), writer.Close()); err != nil {
		return err
	}
	return r.retry(ctx, attempt)
}

// readOver is read, with the condition for a run that is no longer in progress.
func (r *Record) readOver(ctx context.Context, work func(db querier, over string) error) error {
	return r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err != nil {
			return err
		}
		return work(db, over)
	})
}

func (r *Record) readOnce(ctx context.Context, work func(querier) error) error {
	turns.RLock()
	defer turns.RUnlock()
	file, err := os.Stat(r.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case file.Size() == 0: // it is about to get its log, which any reader would hold up
		return nil
	}
	pool, err := connect(r.path, r.readOptions())
	if err != nil {
		return err
	}
	defer pool.Close()
	db, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	// SQLite needs the index to exist, and does not make one for a reader.
	if err := touch(r.path + "-shm"); err != nil {
		return err
	}
	switch found, err := versionOf(ctx, db); {
	case resultCode(err) == sqlite3.SQLITE_CANTOPEN: // the last writer took the index away as it left
		return fmt.Errorf("%w: %w", errNoIndex, err)
	case extendedCode(err) == sqlite3.SQLITE_READONLY_ROLLBACK && file.Size() <= pageSize:
		return nil // the first run was killed before it made the table
	case found == 0, err != nil:
		return err
	case found < version:
		return errOlder
	}
	return work(db)
}
