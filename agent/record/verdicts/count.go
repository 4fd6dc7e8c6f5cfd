package verdicts

import (
	"context"
	"database/sql"
	"time"

	"tabwarden/agent/model/proof"
)

// Day counts the runs of one local day.
type Day struct {
	Date      string               `json:"date"`      // such as 2026-03-01
	Clean     int                  `json:"clean"`     // passes at the first look
	Recovered int                  `json:"recovered"` // passes after a search
	Failed    int                  `json:"failed"`
	Failures  map[proof.Reason]int `json:"failures"` // Failed, by reason
}

// Summary counts the runs of each day that had any, newest first, and is never nil. It ignores the
// filter's limit, which would make the counts wrong. Runs that Upkeep has dropped count by whole days,
// and have no phase.
func (r *Record) Summary(ctx context.Context, filter Filter) ([]Day, error) {
	var batches []batch
	err := r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err == nil {
			batches, err = collectAny(ctx, db, summaryQuery(filter, over), scanBatch)
		}
		return err
	})
	days := []Day{}
	for _, b := range batches {
		date := time.UnixMicro(b.time).Format(time.DateOnly)
		if len(days) == 0 || days[len(days)-1].Date != date {
			days = append(days, Day{Date: date, Failures: map[proof.Reason]int{}})
		}
		days[len(days)-1].add(b)
	}
	return days, err
}

// A batch is the runs of one quarter of an hour that came out alike. In every time zone a day
// starts on a quarter, so SQLite can count without knowing the zone.
type batch struct {
	time            int64
	session         string
	reason          proof.Reason
	pass, recovered bool
	runs            int
}

const (
	alike         = "session, reason, pass, recovered"
	selectBatches = "SELECT time - time % 900000000 AS quarter, " + alike + ", count(*) FROM verdicts WHERE "
	byQuarter     = " GROUP BY quarter, " + alike
)

func summaryQuery(filter Filter, over string) query {
	q := filter.where(over)
	q.text = selectBatches + q.text + byQuarter
	if filter.Phase == "" {
		if !filter.Since.IsZero() {
			filter.Since = Daily.start(filter.Since)
		}
		dropped := filter.where("kind = 'dropped'")
		q = query{q.text + " UNION ALL SELECT time, " + alike + ", runs FROM counts WHERE " + dropped.text, append(q.args, dropped.args...)}
	}
	q.text += " ORDER BY 1 DESC"
	return q
}

func scanBatch(rows *sql.Rows) (b batch, err error) {
	err = rows.Scan(&b.time, &b.session, &b.reason, &b.pass, &b.recovered, &b.runs)
	return b, err
}

func (d *Day) add(b batch) {
	switch {
	case !b.pass:
		d.Failed += b.runs
		d.Failures[b.reason] += b.runs
	case b.recovered:
		d.Recovered += b.runs
	default:
		d.Clean += b.runs
	}
}

// Tally is the last verdict and one day's counts.
type Tally struct {
	Last             *proof.Verdict // of any day; nil if there has been no run
	Passes, Failures int
	Streak           int  // failures since the last pass, of any day
	Running          bool // a run is in progress, and will count once it ends or is killed
}

// Each of these ends in the condition for a run that is over. The plus keeps SQLite from reading
// every pass out of an index, when the last one is a few rows from the end.
const (
	runningQuery = "SELECT EXISTS (SELECT 1 FROM verdicts WHERE running_until > ? AND NOT "
	streakQuery  = "SELECT count(*) FROM verdicts WHERE id > ifnull((SELECT id FROM verdicts WHERE +pass = 1 ORDER BY id DESC LIMIT 1), 0) AND "
)

// Today counts the runs of the day that now is in. Runs in progress are left out.
func (r *Record) Today(ctx context.Context, now time.Time) (Tally, error) {
	var tally Tally
	err := r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err != nil {
			return err
		}
		if err := db.QueryRowContext(ctx, runningQuery+over+")", time.Now().UnixMicro()).Scan(&tally.Running); err != nil {
			return err
		}
		// By id, so that a clock that was set back cannot keep an old pass on show.
		last, err := readVerdicts(ctx, db, query{text: selectVerdicts + over + " ORDER BY id DESC LIMIT 1"})
		if err != nil || len(last) == 0 {
			return err
		}
		tally.Last = &last[0]
		if err := db.QueryRowContext(ctx, streakQuery+over).Scan(&tally.Streak); err != nil {
			return err
		}
		q := tallyQuery(now, over)
		return db.QueryRowContext(ctx, q.text, q.args...).Scan(&tally.Passes, &tally.Failures)
	})
	return tally, err
}

func tallyQuery(now time.Time, over string) query {
	const count = "SELECT count(*) FROM verdicts WHERE time >= ?1 AND time < ?2 AND "
	year, month, day := now.Date()
	from, to := midnight(year, month, day, now.Location()), midnight(year, month, day+1, now.Location())
	return query{"SELECT (" + count + "pass = 1), (" + count + "pass = 0 AND " + over + ")", []any{from.UnixMicro(), to.UnixMicro()}}
}
