package verdicts

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"time"

	"tabwarden/agent/model/proof"
)

const (
	columns       = "time, pass, reason, message, host, session, phase, duration_ms, recovered, tab, attempts"
	extraColumns  = "background, waited_ms, exit_code, command_ms, stopped"
	detailColumns = "profile, opened, stderr"
	slots         = "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11"

	insertRun = "INSERT INTO verdicts (" + columns + ", pid, running_until) VALUES (" + slots + ", ?12, ?13)"
	// The time is compared because the id may be another run's, if the file was replaced.
	updateRun  = "UPDATE verdicts SET (" + columns + ", running_until) = (" + slots + ", ?13) WHERE id = ?12 AND time = ?1"
	putExtras  = "INSERT OR REPLACE INTO extras (id, " + extraColumns + ") VALUES (?, ?, ?, ?, ?, ?)"
	putDetails = "INSERT OR REPLACE INTO details (id, " + detailColumns + ") VALUES (?, ?, ?, ?)"
)

// overtime is how long after its deadline a run may still be tidying up.
const overtime = 3 * time.Second

// Begin adds the verdict that stands unless Finish replaces it. Readers do not see it while this
// process lives and the deadline of ctx has not passed.
func (r *Record) Begin(ctx context.Context, v proof.Verdict) (id int64, err error) {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(defaultRun)
	}
	if err := r.create(); err != nil {
		return 0, r.explain(err)
	}
	err = r.change(ctx, func(tx *sql.Tx) error {
		result, err := write(ctx, tx, insertRun, v, os.Getpid(), deadline.Add(overtime).UnixMicro())
		if err != nil {
			return err
		}
		id, err = result.LastInsertId()
		if err != nil {
			return err
		}
		return writeExtras(ctx, tx, id, v)
	})
	return id, err
}

// Extend replaces the verdict that Begin added, and keeps it from readers until a later deadline.
func (r *Record) Extend(ctx context.Context, id int64, v proof.Verdict, until time.Time) error {
	return r.update(ctx, id, v, until.Add(overtime).UnixMicro())
}

// Finish replaces the verdict that Begin added with one that has the same time.
func (r *Record) Finish(ctx context.Context, id int64, v proof.Verdict) error {
	return r.update(ctx, id, v, nil)
}

func (r *Record) update(ctx context.Context, id int64, v proof.Verdict, runningUntil any) error {
	return r.change(ctx, func(tx *sql.Tx) error {
		result, err := write(ctx, tx, updateRun, v, id, runningUntil)
		if err != nil {
			return err
		}
		if changed, err := result.RowsAffected(); err != nil || changed == 0 {
			return cmp.Or(err, errGone)
		}
		return writeExtras(ctx, tx, id, v)
	})
}

func (r *Record) change(ctx context.Context, work func(*sql.Tx) error) error {
	return r.use(ctx, func(db *sql.DB) error { return transact(ctx, db, work) })
}

func writeExtras(ctx context.Context, tx *sql.Tx, id int64, v proof.Verdict) error {
	command, stderr := []any{nil, nil, nil}, ""
	if c := v.Command; c != nil {
		command, stderr = []any{c.ExitCode, c.DurationMS, c.Stopped}, c.Stderr
	}
	if _, err := tx.ExecContext(ctx, putDetails, id, v.Profile, v.Opened, stderr); err != nil || v.Command == nil && !v.Background && v.WaitedMS == 0 {
		return err
	}
	_, err := tx.ExecContext(ctx, putExtras, append([]any{id, v.Background, v.WaitedMS}, command...)...)
	return err
}

// write runs a statement whose parameters are the verdict's columns and then the rest.
func write(ctx context.Context, tx *sql.Tx, statement string, v proof.Verdict, rest ...any) (sql.Result, error) {
	tab, err := json.Marshal(v.Tab)
	if err != nil {
		return nil, err
	}
	attempts, err := json.Marshal(v.Attempts)
	if err != nil {
		return nil, err
	}
	args := []any{v.Time.UnixMicro(), v.Pass && !v.JobFailed(), v.Outcome(), v.Message, v.Host, v.Session, v.Phase, v.DurationMS, v.Recovered, string(tab), string(attempts)}
	return tx.ExecContext(ctx, statement, append(args, rest...)...)
}

// defaultRun is how long a run that has no deadline counts as being in progress.
const defaultRun = 5 * time.Second
