package verdicts

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tabwarden/agent/model/proof"
)

// Filter chooses verdicts. The zero value chooses all.
type Filter struct {
	Since   time.Time
	Failed  bool
	Phase   string
	Session string
	Limit   int // the most to list; 0 means all

	Until     time.Time // the first moment that is left out
	Reason    proof.Reason
	Recovered bool // only passes after a search
}

// List returns verdicts newest first, and never nil. Runs in progress are left out.
func (r *Record) List(ctx context.Context, filter Filter) ([]proof.Verdict, error) {
	list := []proof.Verdict{}
	err := r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err == nil {
			list, err = readVerdicts(ctx, db, listQuery(filter, over))
		}
		return err
	})
	return list, err
}

// A query is a piece of SQL with its parameters.
type query struct {
	text string
	args []any
}

func (q *query) and(condition string, args ...any) {
	q.text += " AND " + condition
	q.args = append(q.args, args...)
}

// newestFirst makes a condition into a query for entries.
func (q *query) newestFirst(timeColumn string, limit int) query {
	text := selectVerdicts + q.text + " ORDER BY " + timeColumn + " DESC, id DESC"
	if limit > 0 {
		text += " LIMIT " + strconv.Itoa(limit)
	}
	return query{text, q.args}
}

func listQuery(filter Filter, over string) query {
	q := filter.where(over)
	return q.newestFirst("time", filter.Limit)
}

// where adds the whole filter to a condition.
func (f Filter) where(condition string) query {
	q := f.outcomes(condition)
	if !f.Since.IsZero() {
		q.and("time >= ?", f.Since.UnixMicro())
	}
	if !f.Until.IsZero() {
		q.and("time < ?", f.Until.UnixMicro())
	}
	if f.Phase != "" {
		q.and("phase = ?", f.Phase)
	}
	return q
}

// outcomes adds the part of the filter that runs which are alike have in common.
func (f Filter) outcomes(condition string) query {
	q := query{text: condition}
	if f.Failed {
		q.and("pass = 0")
	}
	if f.Recovered {
		q.and("recovered = 1")
	}
	if f.Session != "" {
		q.and("session = ?", f.Session)
	}
	if f.Reason != "" {
		q.and("reason = ?", f.Reason)
	}
	return q
}

const unfinishedRuns = "SELECT id, pid FROM verdicts WHERE running_until > ?"

// overCondition is the SQL that holds for a run that is no longer in progress: it has finished,
// its process is gone, or its time is up, which also covers a pid that was used again.
//
// The processes are asked first and the rows read afterwards. The other way round, a run that
// finished and exited in between would look killed.
func overCondition(ctx context.Context, db querier) (string, error) {
	type run struct{ id, pid int }
	now := time.Now().UnixMicro()
	runs, err := collect(ctx, db, query{unfinishedRuns, []any{now}}, func(rows *sql.Rows) (r run, err error) {
		err = rows.Scan(&r.id, &r.pid)
		return r, err
	})
	var killed []string
	for _, run := range runs {
		if syscall.Kill(run.pid, 0) != nil {
			killed = append(killed, strconv.Itoa(run.id))
		}
	}
	return fmt.Sprintf("(ifnull(running_until, 0) <= %d OR id IN (%s))", now, strings.Join(killed, ", ")), err
}

// collect scans every row of a query. The result is never nil.
func collect[T any](ctx context.Context, db querier, q query, scan func(*sql.Rows) (T, error)) ([]T, error) {
	all := []T{}
	rows, err := db.QueryContext(ctx, q.text, q.args...)
	if err != nil {
		return all, err
	}
	defer rows.Close()
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

const selectVerdicts = "SELECT id, id IN (SELECT id FROM pictures), " + columns + ", " + extraColumns + " FROM verdicts LEFT JOIN extras USING (id) WHERE "

// readEntries runs a query that starts with selectVerdicts.
func readEntries(ctx context.Context, db querier, q query) ([]Entry, error) {
	return collectAny(ctx, db, q, scanEntry)
}

func readVerdicts(ctx context.Context, db querier, q query) ([]proof.Verdict, error) {
	return collectAny(ctx, db, q, func(rows *sql.Rows) (proof.Verdict, error) {
		entry, err := scanEntry(rows)
		return entry.Verdict, err
	})
}

func scanEntry(rows *sql.Rows) (Entry, error) {
	var (
		v                       Entry
		micros                  int64
		tab, attempts           []byte
		background, stopped     sql.NullBool
		waited, code, commandMS sql.NullInt64
	)
	if err := rows.Scan(&v.ID, &v.Picture, &micros, &v.Pass, &v.Reason, &v.Message, &v.Host, &v.Session, &v.Phase, &v.DurationMS, &v.Recovered, &tab, &attempts,
		&background, &waited, &code, &commandMS, &stopped); err != nil {
		return v, err
	}
	v.Time, v.Background, v.WaitedMS = time.UnixMicro(micros), background.Bool, waited.Int64
	if code.Valid {
		v.Command = &proof.Command{ExitCode: int(code.Int64), DurationMS: commandMS.Int64, Stopped: stopped.Bool}
	}
	if err := errors.Join(json.Unmarshal(tab, &v.Tab), json.Unmarshal(attempts, &v.Attempts)); err != nil {
		return v, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return v, nil
}
