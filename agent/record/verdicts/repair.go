package verdicts

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// Check reads the whole file and reports what is wrong with it. An absent file is sound.
func (r *Record) Check(ctx context.Context) error {
	return r.read(ctx, func(db querier) error {
		var report string
		if err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&report); err != nil {
			return err
		}
		if report != "ok" {
			return fmt.Errorf("%w: %q", ErrCorrupt, report)
		}
		_, err := collect(ctx, db, listQuery(Filter{}, "1", placeBefore(time.Time{}), 50), scanEntry)
		if resultCode(err) == sqlite3.SQLITE_ERROR { // a table or a column is missing
			return fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
		return err
	})
}

// MoveAside renames the file and its log, so that the next run starts a new record. It deletes and
// overwrites nothing, and refuses a file from a newer release.
func (r *Record) MoveAside() (newPath string, err error) {
	err = r.use(context.Background(), func(*sql.DB) error { return nil })
	if errors.Is(err, ErrNewer) || errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Closed before the move, SQLite would copy the log into the damaged file and delete it.
	defer func() { _ = r.release() }()

	newPath = freeName(r.path + ".damaged-" + time.Now().Format("20060102-150405"))
	// The file goes last, so that a new record never meets the old log.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(r.path+suffix, newPath+suffix); err != nil && (suffix == "" || !errors.Is(err, fs.ErrNotExist)) {
			return "", fmt.Errorf("%w; move it away yourself", err)
		}
	}
	return newPath, nil
}

func freeName(base string) string {
	name := base
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d", base, n)
	}
}
