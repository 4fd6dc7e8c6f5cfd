package activity

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// migrate gives a new file its tables, and moves the events of earlier releases into it.
func (l *Log) migrate(ctx context.Context, db *sql.DB) error {
	made, err := hasTables(ctx, db)
	if err == nil && !made {
		_, err = db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	}
	if err != nil {
		return err
	}
	files := l.oldFiles()
	err = transact(ctx, db, func(tx *sql.Tx) error { return fill(ctx, tx, made, files) })
	for _, path := range files {
		if err == nil {
			err = retire(ctx, db, path)
		}
	}
	return err
}

// retire deletes an imported file, once its events would outlast a power cut.
func retire(ctx context.Context, db *sql.DB, path string) error {
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(FULL)")
	if err != nil {
		return err
	}
	return os.Remove(path)
}

func (l *Log) readOld(ctx context.Context, work func(*sql.DB) error) error {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // Each would have a database of its own.
	err = transact(ctx, db, func(tx *sql.Tx) error { return fill(ctx, tx, false, l.oldFiles()) })
	if err != nil {
		return err
	}
	return work(db)
}

func fill(ctx context.Context, tx *sql.Tx, hasTables bool, files []string) (err error) {
	if !hasTables {
		_, err = tx.ExecContext(ctx, schema)
	}
	for _, path := range files {
		if err == nil {
			err = importOld(ctx, tx, path)
		}
	}
	return err
}

// oldFiles lists the files of JSON lines that earlier releases kept, oldest first. The older of the
// two has the time in its name, or ends in ".1" if the first release made it.
func (l *Log) oldFiles() (paths []string) {
	dir := filepath.Dir(l.Path)
	entries, _ := os.ReadDir(dir) // With no folder there are none.
	for _, entry := range entries {
		name := entry.Name()
		stamp, _ := strings.CutPrefix(strings.TrimSuffix(name, ".jsonl"), "activity-")
		_, unstamped := time.Parse("2006-01-02T15-04-05.000", stamp)
		switch {
		case name == "activity.jsonl.1":
			paths = slices.Insert(paths, 0, filepath.Join(dir, name))
		case name == "activity.jsonl", unstamped == nil && name == "activity-"+stamp+".jsonl":
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// importOld adds a file's events, unless an agent did so and died before it could delete the file. It
// notes when, since they are kept for the full time from then, however old they are.
func importOld(ctx context.Context, tx *sql.Tx, path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var imported bool
	digest := sha256.Sum256(text)
	err = tx.QueryRowContext(ctx, "SELECT count(*) FROM imports WHERE digest = ?", digest[:]).Scan(&imported)
	if err != nil || imported {
		return err
	}
	var events []Event
	for line := range bytes.Lines(text) {
		var event Event
		if json.Unmarshal(line, &event) == nil { // A full disk may have cut one short.
			events = append(events, event)
		}
	}
	err = insert(ctx, tx, events)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO imports SELECT ?, ?, ifnull(max(id), 0) FROM events", digest[:], time.Now().UnixNano())
	return err
}
