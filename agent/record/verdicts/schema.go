package verdicts

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// version is the schema's number, kept in the file's user_version.
const version = len(migrations)

// Each migration takes a file from the version that is its index to the next.
var migrations = [...]string{createVerdicts, addExtras, addCounting}

const createVerdicts = `
CREATE TABLE verdicts (
	id            INTEGER PRIMARY KEY,
	time          INTEGER NOT NULL, -- microseconds since 1970
	pass          INTEGER NOT NULL,
	reason        TEXT    NOT NULL,
	message       TEXT    NOT NULL,
	host          TEXT    NOT NULL,
	session       TEXT    NOT NULL,
	phase         TEXT    NOT NULL,
	duration_ms   INTEGER NOT NULL,
	recovered     INTEGER NOT NULL,
	tab           TEXT    NOT NULL, -- JSON
	attempts      TEXT    NOT NULL, -- JSON
	pid           INTEGER NOT NULL, -- the process that made the run
	running_until INTEGER           -- when the run must be over; NULL once it has finished
) STRICT;
CREATE INDEX by_time  ON verdicts (time);
CREATE INDEX by_pass  ON verdicts (pass, time);
CREATE INDEX by_phase ON verdicts (phase, time);
CREATE INDEX running  ON verdicts (running_until) WHERE running_until IS NOT NULL;
PRAGMA user_version = 1;
`

// A table of its own is added in an instant. For each new column, SQLite would read every row.
const addExtras = `
CREATE TABLE extras ( -- only for a run that has any
	id         INTEGER PRIMARY KEY REFERENCES verdicts,
	background INTEGER NOT NULL,
	waited_ms  INTEGER NOT NULL,
	exit_code  INTEGER, -- these three are NULL unless a command was seen to end
	command_ms INTEGER,
	stopped    INTEGER
) STRICT;
PRAGMA user_version = 2;
`

// These start empty, and Upkeep fills them.
const addCounting = `
CREATE TABLE counts (
	kind      TEXT    NOT NULL, -- 'hour', 'day', or 'dropped' for those of a day whose rows are gone
	time      INTEGER NOT NULL, -- the middle of that hour or day
	session   TEXT    NOT NULL,
	reason    TEXT    NOT NULL,
	pass      INTEGER NOT NULL,
	recovered INTEGER NOT NULL,
	runs      INTEGER NOT NULL,
	PRIMARY KEY (kind, time, session, reason, pass, recovered)
) STRICT, WITHOUT ROWID;
CREATE INDEX counts_by_session ON counts (kind, session, time);
CREATE INDEX counts_by_reason  ON counts (kind, reason, time);
CREATE TABLE counted (through INTEGER NOT NULL) STRICT; -- the runs up to this id are in the counts,
CREATE TABLE pending (id INTEGER PRIMARY KEY) STRICT;   -- but for these, which had not finished
INSERT INTO counted VALUES (0);
CREATE TABLE standings ( -- after the runs that are counted
	session   TEXT PRIMARY KEY,
	streak    INTEGER NOT NULL,
	reason    TEXT    NOT NULL,
	last_run  INTEGER NOT NULL,
	last_pass INTEGER NOT NULL -- 0 for none
) STRICT, WITHOUT ROWID;
CREATE TABLE pictures (id INTEGER PRIMARY KEY REFERENCES verdicts, jpeg BLOB NOT NULL) STRICT;
PRAGMA user_version = 3;
`

// Only a writer can migrate a file. For a reader, these stand in for the tables that each migration
// after the first would add.
var standIns = [version - 1]string{
	"extras (id, " + extraColumns + ") AS (SELECT 0, 0, 0, 0, 0, 0 WHERE 0)",
	"counts (kind, time, " + alike + ", runs) AS (SELECT 0, 0, 0, 0, 0, 0, 0 WHERE 0), counted (through) AS (SELECT 0), pending (id) AS (SELECT 0 WHERE 0), " +
		"standings (session, streak, reason, last_run, last_pass) AS (SELECT 0, 0, 0, 0, 0 WHERE 0), pictures (id, jpeg) AS (SELECT 0, 0 WHERE 0)",
}

// collectAny is collect for a file of any version.
func collectAny[T any](ctx context.Context, db querier, q query, scan func(*sql.Rows) (T, error)) ([]T, error) {
	found, err := versionOf(ctx, db)
	if err != nil {
		return []T{}, err
	}
	if missing := standIns[max(found, 1)-1:]; len(missing) > 0 {
		q.text = "WITH " + strings.Join(missing, ", ") + " " + q.text
	}
	return collect(ctx, db, q, scan)
}

// upgrade brings a file to this version, and refuses one that it does not know before anything is
// written to it.
func upgrade(ctx context.Context, db *sql.DB) error {
	if found, err := versionOf(ctx, db); err != nil || found == version {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		found, err := versionOf(ctx, tx) // Another process may have come first.
		if err == nil && found < version {
			_, err = tx.ExecContext(ctx, strings.Join(migrations[found:], ""))
		}
		return err
	})
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// versionOf is 0 for a new file. Anything but that or a record that this release knows is an error.
func versionOf(ctx context.Context, db querier) (int, error) {
	var found, objects int
	const query = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version"
	switch err := db.QueryRowContext(ctx, query).Scan(&found, &objects); {
	case err != nil:
		return 0, err
	case found > version:
		return 0, fmt.Errorf("%w (its version is %d, and this release knows %d)", ErrNewer, found, version)
	case found < 0, found == 0 && objects > 0:
		return 0, fmt.Errorf("%w: it is some other database", ErrCorrupt)
	}
	return found, nil
}
