package verdicts

import (
	"context"
	"database/sql"
	"fmt"
)

// version is the schema's number, kept in the file's user_version.
const version = 1

const schema = `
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

// upgrade gives an empty file the schema, and refuses a file that it does not know before anything
// is written to it.
func upgrade(ctx context.Context, db *sql.DB) error {
	if empty, err := isEmpty(ctx, db); !empty {
		return err
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Another process may have come first.
	if empty, err := isEmpty(ctx, tx); !empty {
		return err
	}
	if _, err := tx.ExecContext(ctx, schema); err != nil {
		return err
	}
	return tx.Commit()
}

// isEmpty tells a new file from a record of this version. Anything else is an error.
func isEmpty(ctx context.Context, db querier) (bool, error) {
	var found, objects int
	const query = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version"
	switch err := db.QueryRowContext(ctx, query).Scan(&found, &objects); {
	case err != nil:
		return false, err
	case found > version:
		return false, fmt.Errorf("%w (its version is %d, and this release knows %d)", ErrNewer, found, version)
	case found < version && objects > 0:
		return false, fmt.Errorf("%w: it is some other database", ErrCorrupt)
	}
	return found < version, nil
}
