package verdicts

import (
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"time"

	"tabwarden/agent/gate0"
)

const (
	columns = "time, pass, reason, message, host, session, phase, duration_ms, recovered, tab, attempts"
	slots   = "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11"

	insertRun = "INSERT INTO verdicts (" + columns + ", pid, running_until) VALUES (" + slots + ", ?12, ?13)"
	// The time is compared because the id may be another run's, if the file was replaced.
	finishRun = "UPDATE verdicts SET (" + columns + ", running_until) = (" + slots + ", NULL) WHERE id = ?12 AND time = ?1"
)

// overtime is how long after its deadline a run may still be tidying up.
const overtime = 3 * time.Second

// Begin adds the verdict that stands unless Finish replaces it. Readers do not see it while this
// process lives and the deadline of ctx has not passed.
func (r *Record) Begin(ctx context.Context, v gate0.Verdict) (id int64, err error) {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(gate0.DefaultTimeout)
	}
	if err := r.create(); err != nil {
		return 0, r.explain(err)
	}
	err = r.use(ctx, func(db *sql.DB) error {
		result, err := write(ctx, db, insertRun, v, os.Getpid(), deadline.Add(overtime).UnixMicro())
		if err == nil {
			id, err = result.LastInsertId()
		}
		return err
	})
	return id, err
}

// Finish replaces the verdict that Begin added with one that has the same time.
func (r *Record) Finish(ctx context.Context, id int64, v gate0.Verdict) error {
	return r.use(ctx, func(db *sql.DB) error {
		result, err := write(ctx, db, finishRun, v, id)
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		if err == nil && changed == 0 {
			return errGone
		}
		return err
	})
}

// write runs a statement whose parameters are the verdict's columns and then the rest.
func write(ctx context.Context, db *sql.DB, statement string, v gate0.Verdict, rest ...any) (sql.Result, error) {
	tab, err := json.Marshal(v.Tab)
	if err != nil {
		return nil, err
	}
	attempts, err := json.Marshal(v.Attempts)
	if err != nil {
		return nil, err
	}
	args := []any{v.Time.UnixMicro(), v.Pass, v.Reason, v.Message, v.Host, v.Session, v.Phase, v.DurationMS, v.Recovered, string(tab), string(attempts)}
	return db.ExecContext(ctx, statement, append(args, rest...)...)
}
