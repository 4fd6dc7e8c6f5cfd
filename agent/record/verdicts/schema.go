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
var migrations = [...]string{createVerdicts, addExtras, addCounting, addJobs}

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

// From here on, pass and reason hold a run's outcome, so that one index finds every failure. The counts
// start again by quarters of an hour, which suit every time zone, and Upkeep fills them.
const addJobs = `
CREATE TABLE details ( -- of every run since this version
	id      INTEGER PRIMARY KEY REFERENCES verdicts,
	profile TEXT NOT NULL,
	opened  TEXT NOT NULL,
	stderr  TEXT NOT NULL
) STRICT;
UPDATE verdicts SET pass = 0, reason = 'job_failed' WHERE +pass AND id IN (SELECT id FROM extras WHERE exit_code != 0);
CREATE TABLE quarters ( -- they outlast their runs
	time    INTEGER NOT NULL,
	session TEXT    NOT NULL,
	outcome TEXT    NOT NULL,
	runs    INTEGER NOT NULL,
	PRIMARY KEY (time, session, outcome)
) STRICT, WITHOUT ROWID;
CREATE INDEX quarters_by_session ON quarters (session, time);
CREATE INDEX quarters_by_outcome ON quarters (outcome, time);
CREATE TABLE days ( -- the sums of the quarters between two midnights, for speed alone
	since   INTEGER NOT NULL,
	until   INTEGER NOT NULL,
	session TEXT    NOT NULL,
	outcome TEXT    NOT NULL,
	runs    INTEGER NOT NULL,
	PRIMARY KEY (since, until, session, outcome)
) STRICT, WITHOUT ROWID;
INSERT INTO quarters SELECT ` + quarterOf + `, session, ` + outcomeOf + `, sum(runs) FROM counts WHERE kind = 'dropped' GROUP BY 1, 2, 3;
DROP TABLE counts;
ALTER TABLE counted ADD COLUMN in_standings INTEGER NOT NULL DEFAULT 0; -- the runs up to this id are, counted or not
UPDATE counted SET in_standings = ifnull((SELECT min(id) - 1 FROM pending), through), through = 0;
DELETE FROM pending;
ALTER TABLE standings ADD COLUMN failed_job TEXT NOT NULL DEFAULT 'null'; -- JSON
ALTER TABLE standings ADD COLUMN signed_out TEXT NOT NULL DEFAULT 'null'; -- JSON
PRAGMA user_version = 4;
`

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
