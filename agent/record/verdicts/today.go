package verdicts

import (
	"context"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// Tally is the last verdict, one day's counts and each session's standing.
type Tally struct {
	Last             *proof.Verdict // of any day; nil if there has been no run
	Passes, Failures int
	Streak           int  // failures since the last pass, of any day
	Running          bool // a run is in progress, and will count once it ends or is killed
	Standings        []model.Standing
}

// Today counts the runs of the day that now is in. Runs in progress are left out.
func (r *Record) Today(ctx context.Context, now time.Time) (Tally, error) {
	var tally Tally
	err := r.readOver(ctx, func(db querier, over string) error {
		// By id, so that a clock that was set back cannot keep an old pass on show.
		last, err := collect(ctx, db, query{text: selectEntries + joinRest + over + " ORDER BY id DESC LIMIT 1"}, scanEntry)
		if err != nil {
			return err
		}
		if len(last) > 0 {
			tally.Last = &last[0].Verdict
		}
		tally.Standings, err = readStandings(ctx, db, over)
		if err != nil {
			return err
		}
		// The plus keeps SQLite from reading every pass out of an index, when the last one is a few rows from the end.
		return db.QueryRowContext(ctx, `SELECT
			(SELECT count(*) FROM verdicts WHERE time >= ?1 AND time < ?2 AND pass = 1),
			(SELECT count(*) FROM verdicts WHERE time >= ?1 AND time < ?2 AND pass = 0 AND `+over+`),
			(SELECT count(*) FROM verdicts WHERE id > ifnull((SELECT id FROM verdicts WHERE +pass = 1 ORDER BY id DESC LIMIT 1), 0) AND `+over+`),
			EXISTS (SELECT 1 FROM verdicts WHERE running_until > ?3 AND NOT `+over+`)`,
			Daily.start(now).UnixMicro(), Daily.end(now).UnixMicro(), time.Now().UnixMicro(),
		).Scan(&tally.Passes, &tally.Failures, &tally.Streak, &tally.Running)
	})
	return tally, err
}
