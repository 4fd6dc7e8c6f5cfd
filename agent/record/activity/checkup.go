package activity

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

// pruneEvery is how often expired events and pictures are dropped, and a file that has failed is tried again.
const pruneEvery = time.Minute

// Checkup is the health of the record.
type Checkup struct {
	Log   *Log
	Found latest.Value[[]health.Problem]
}

// Serve migrates the record, and keeps it within its bounds until ctx ends.
func (c *Checkup) Serve(ctx context.Context, store *settings.Store, recorder *Recorder) {
	for {
		now, changed := store.Current.Watch()
		err := errors.Join(c.Log.Prune(ctx, now.Config.Activity.Retention()), recorder.drain())
		if ctx.Err() != nil {
			return
		}
		if err != nil || len(c.Problems()) > 0 {
			c.note(err)
		}
		select {
		case <-time.After(pruneEvery):
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (c *Checkup) note(err error) {
	switch {
	case isCorrupt(err):
		c.Found.Set([]health.Problem{health.FileCorrupt.With(c.Log.Path)})
	case err != nil:
		c.Found.Set([]health.Problem{health.FileUnusable.With(err)})
	default:
		c.Found.Set(nil)
	}
}

// Problems lists what was wrong at the last look.
func (c *Checkup) Problems() []health.Problem { return c.Found.Get() }

// Examine checks the whole file.
func (c *Checkup) Examine(ctx context.Context) ([]health.Problem, error) {
	err := c.Log.read(ctx, func(db *sql.DB) error {
		var report string
		err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&report)
		if err == nil && report != "ok" {
			return fmt.Errorf("%w: %q", errDamaged, report)
		}
		return err
	})
	if ctx.Err() == nil {
		c.note(err)
	}
	return c.Problems(), ctx.Err()
}

// Repair moves a damaged file aside.
func (c *Checkup) Repair(ctx context.Context, code string) ([]string, error) {
	examine := func() []health.Problem {
		problems, _ := c.Examine(ctx)
		return problems
	}
	return health.RepairEach(code, examine, func(string) (string, error) {
		aside, err := c.Log.moveAside()
		return "moved to " + aside, err
	})
}

func (l *Log) moveAside() (aside string, err error) {
	l.opening.Lock()
	defer l.opening.Unlock()
	defer func() { _ = l.release() }() // Closed before the move, SQLite would copy the log into the damaged file.
	aside = l.Path + ".damaged-" + time.Now().Format("20060102-150405.000")
	for _, suffix := range []string{"-wal", "-shm", ""} { // The file goes last, so that a new one never meets the old log.
		err := os.Rename(l.Path+suffix, aside+suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%w; move it away yourself", err)
		}
	}
	return aside, nil
}

func isCorrupt(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errDamaged)
}
