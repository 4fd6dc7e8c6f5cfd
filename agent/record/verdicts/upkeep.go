package verdicts

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

const (
	// worthCounting is how many runs may stay uncounted. Readers go through these one by one.
	worthCounting = 100
	// bite is the most rows that one transaction takes, and so what a gate may have to wait for.
	bite = 500
	// settled is how long after its deadline an unfinished run is taken to have been killed for good.
	settled = 24 * time.Hour
)

// uncounted selects the ids of the runs that are not in the counts.
const uncounted = "SELECT id FROM verdicts WHERE id > (SELECT through FROM counted) UNION ALL SELECT id FROM pending"

// Upkeep adds new runs to the counts, which keep charts and pages quick. If keep is not 0, it also
// drops the runs of each day that ended longer ago, whose counts stay. It works in short transactions with
// pauses between them, and writes nothing when there is little to do.
func (r *Record) Upkeep(ctx context.Context, keep time.Duration) error {
	now := Now()
	var horizon int64
	if keep > 0 {
		horizon = Daily.start(now.Add(-keep)).UnixMicro()
	}
	var due bool
	err := r.read(ctx, func(db querier) error {
		const isDue = "SELECT (SELECT ifnull(max(id), 0) FROM verdicts) - through >= ?2 OR EXISTS (" + expired + ") FROM counted"
		return db.QueryRowContext(ctx, isDue, horizon, worthCounting).Scan(&due)
	})
	if err != nil || !due {
		return err
	}
	err = r.inBites(ctx, func(tx *sql.Tx) (bool, error) { return countSome(ctx, tx, now) })
	if err != nil {
		return err
	}
	var summed int64
	err = r.inBites(ctx, func(tx *sql.Tx) (bool, error) { return sumSome(ctx, tx, &summed, now) })
	if err != nil || keep <= 0 {
		return err
	}
	return r.inBites(ctx, func(tx *sql.Tx) (bool, error) { return dropSome(ctx, tx, horizon) })
}

// inBites leaves the record to the gates for longer than it has held it.
func (r *Record) inBites(ctx context.Context, work func(*sql.Tx) (more bool, err error)) error {
	for {
		var more bool
		start := time.Now()
		err := r.change(ctx, func(tx *sql.Tx) (err error) {
			more, err = work(tx)
			return err
		})
		if err != nil || !more {
			return err
		}
		select {
		case <-time.After(time.Since(start) + 2*time.Millisecond):
		case <-ctx.Done():
			return r.explain(ctx.Err())
		}
	}
}

// countSome counts the next runs. One that may still change stays pending.
func countSome(ctx context.Context, tx *sql.Tx, now time.Time) (more bool, err error) {
	var through, last int64
	if err := tx.QueryRowContext(ctx, "SELECT through, (SELECT ifnull(max(id), 0) FROM verdicts) FROM counted").Scan(&through, &last); err != nil {
		return false, err
	}
	upTo := min(through+bite, last)
	next := fmt.Sprintf("id IN (SELECT id FROM verdicts WHERE id > %d AND id <= %d UNION ALL SELECT id FROM pending)", through, upTo)
	final := fmt.Sprintf("(ifnull(running_until, 0) < %d)", now.Add(-settled).UnixMicro())
	if err := addStandings(ctx, tx, fmt.Sprintf("%s AND (%s OR running_until > %d)", next, final, now.UnixMicro()), final); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`
		INSERT INTO quarters %[4]s ON CONFLICT DO UPDATE SET runs = runs + excluded.runs;
		DELETE FROM days WHERE since IN (SELECT since FROM (SELECT DISTINCT %[5]s AS start FROM verdicts WHERE %[1]s AND %[2]s)
			CROSS JOIN days ON since <= start AND since > start - %[6]d AND until > start);
		INSERT OR IGNORE INTO pending SELECT id FROM verdicts WHERE %[1]s AND NOT %[2]s;
		DELETE FROM pending WHERE (SELECT %[2]s FROM verdicts WHERE id = pending.id);
		UPDATE counted SET through = %[3]d`, next, final, upTo, batchesWhere(next+" AND "+final), quarterOf, longestDay.Microseconds()))
	return upTo < last, err
}

const longestDay = 26 * time.Hour

// sumSome sums the next past day from a moment on that has no sum yet, as none has after a change of zone.
func sumSome(ctx context.Context, tx *sql.Tx, from *int64, now time.Time) (more bool, err error) {
	const next = "SELECT min(time) FROM quarters WHERE time >= ? AND time < ?"
	for {
		var first sql.NullInt64
		if err := tx.QueryRowContext(ctx, next, *from, Daily.start(now).UnixMicro()).Scan(&first); err != nil || !first.Valid {
			return false, err
		}
		day := time.UnixMicro(first.Int64).In(now.Location())
		since, until := Daily.start(day).UnixMicro(), Daily.end(day).UnixMicro()
		var summed bool
		if err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM days WHERE since = ? AND until = ?)", since, until).Scan(&summed); err != nil {
			return false, err
		}
		if !summed {
			_, err := tx.ExecContext(ctx, fmt.Sprintf(`
				DELETE FROM days WHERE since >= %[1]d AND since < %[2]d;
				INSERT INTO days SELECT %[1]d, %[2]d, session, outcome, sum(runs) FROM quarters WHERE time >= %[1]d AND time < %[2]d GROUP BY 3, 4`, since, until))
			return true, err
		}
		*from = until
	}
}

// expired selects the runs from before ?1. The newest row always stays, or SQLite would use ids again.
const expired = "SELECT id FROM verdicts WHERE time < ?1 AND id < (SELECT max(id) FROM verdicts) AND id NOT IN (SELECT id FROM pending)"

// dropSome drops the oldest runs. SQLite fills their pages with new ones.
func dropSome(ctx context.Context, tx *sql.Tx, horizon int64) (more bool, err error) {
	oldest := fmt.Sprintf("%s AND +id <= (SELECT through FROM counted) ORDER BY time, id LIMIT %d", expired, bite)
	if err := tx.QueryRowContext(ctx, "SELECT EXISTS ("+oldest+")", horizon).Scan(&more); err != nil || !more {
		return false, err
	}
	for _, table := range []string{"pictures", "extras", "details", "verdicts"} {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE id IN ("+oldest+")", horizon); err != nil {
			return false, err
		}
	}
	return true, nil
}
