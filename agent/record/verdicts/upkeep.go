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
	// hoursKept is the least time for which hourly counts outlast their runs.
	hoursKept = 45 * 24 * time.Hour
	// settled is how long after its deadline an unfinished run is taken to have been killed for good.
	settled = 24 * time.Hour
)

// uncounted selects the ids of the runs that are not in the counts.
const uncounted = "SELECT id FROM verdicts WHERE id > (SELECT through FROM counted) UNION ALL SELECT id FROM pending"

// Upkeep adds new runs to the counts, which keep charts and pages quick. If keep is not 0, it also
// drops the runs of each day that ended longer ago, whose counts stay. It works in short transactions with
// pauses between them, and writes nothing when there is little to do.
func (r *Record) Upkeep(ctx context.Context, keep time.Duration) error {
	now := time.Now()
	var horizon int64
	if keep > 0 {
		horizon = Daily.start(now.Add(-keep)).UnixMicro()
	}
	var due bool
	err := r.read(ctx, func(db querier) error {
		const isDue = "SELECT (SELECT ifnull(max(id), 0) FROM verdicts) - through >= ?2 OR EXISTS (" + expired + ") FROM counted"
		_, err := collectAny(ctx, db, query{isDue, []any{horizon, worthCounting}}, func(rows *sql.Rows) (any, error) { return nil, rows.Scan(&due) })
		return err
	})
	if err != nil || !due {
		return err
	}
	err = r.inBites(ctx, func(tx *sql.Tx) (bool, error) { return countSome(ctx, tx, now) })
	if err != nil || keep <= 0 {
		return err
	}
	return r.inBites(ctx, func(tx *sql.Tx) (bool, error) { return dropSome(ctx, tx, horizon, now) })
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
	final := fmt.Sprintf("ifnull(running_until, 0) < %d", now.Add(-settled).UnixMicro())
	batches, err := collect(ctx, tx, query{text: selectBatches + next + " AND " + final + byQuarter}, scanBatch)
	if err != nil {
		return false, err
	}
	for _, step := range []Step{Hourly, Daily} {
		if err := addCounts(ctx, tx, string(step), step, batches); err != nil {
			return false, err
		}
	}
	if err := addStandings(ctx, tx, next+" AND "+final); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`
		INSERT OR IGNORE INTO pending SELECT id FROM verdicts WHERE %s AND NOT %s;
		DELETE FROM pending WHERE (SELECT %[2]s FROM verdicts WHERE id = pending.id);
		UPDATE counted SET through = %d`, next, final, upTo))
	return upTo < last, err
}

// addCounts dates a count by the middle of its step, which is in the same day in a zone nearby.
func addCounts(ctx context.Context, tx *sql.Tx, kind string, step Step, batches []batch) error {
	sums := map[batch]int{}
	for _, b := range batches {
		runs := b.runs
		b.time, b.runs = step.start(time.UnixMicro(b.time)).Add(step.length()/2).UnixMicro(), 0
		sums[b] += runs
	}
	const add = "INSERT INTO counts (kind, time, " + alike + ", runs) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET runs = runs + excluded.runs"
	for b, runs := range sums {
		if _, err := tx.ExecContext(ctx, add, kind, b.time, b.session, b.reason, b.pass, b.recovered, runs); err != nil {
			return err
		}
	}
	return nil
}

// expired selects the runs from before ?1. The newest row always stays, or SQLite would use ids again.
const expired = "SELECT id FROM verdicts WHERE time < ?1 AND id < (SELECT max(id) FROM verdicts) AND id NOT IN (SELECT id FROM pending)"

// dropSome drops the oldest runs. SQLite fills their pages with new ones.
func dropSome(ctx context.Context, tx *sql.Tx, horizon int64, now time.Time) (more bool, err error) {
	oldest := fmt.Sprintf("id IN (%s AND +id <= (SELECT through FROM counted) ORDER BY time, id LIMIT %d)", expired, bite)
	batches, err := collect(ctx, tx, query{selectBatches + oldest + byQuarter, []any{horizon}}, scanBatch)
	if err != nil || len(batches) == 0 {
		return false, err
	}
	if err := addCounts(ctx, tx, "dropped", Daily, batches); err != nil {
		return false, err
	}
	for _, table := range []string{"pictures", "extras", "verdicts"} {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE "+oldest, horizon); err != nil {
			return false, err
		}
	}
	const oldHours = "DELETE FROM counts WHERE kind = 'hour' AND time < min(?, (SELECT min(time) FROM verdicts) - ?)"
	_, err = tx.ExecContext(ctx, oldHours, now.Add(-hoursKept).UnixMicro(), halfHour)
	return true, err
}
