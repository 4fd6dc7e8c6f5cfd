package verdicts

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/model/proof"
)

const (
	// maxStandings is how many sessions are remembered, of those that have run most recently.
	maxStandings = 500
	// maxUncounted bounds the work of Standings in a record that is still being counted.
	maxUncounted = 2000
)

// Standing is how one session's runs have gone lately.
type Standing struct {
	Session  string       // "" for the runs that named none
	Streak   int          // failures since its last pass
	Reason   proof.Reason // of its last run
	LastRun  time.Time
	LastPass time.Time // zero if there has been none
}

// Standings lists every session that has run, by name. Runs in progress are left out.
func (r *Record) Standings(ctx context.Context) ([]Standing, error) {
	var standings []Standing
	err := r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err == nil {
			newest := fmt.Sprintf("max((SELECT through FROM counted), (SELECT max(id) FROM verdicts) - %d)", maxUncounted)
			standings, err = standingsAfter(ctx, db, "id IN (SELECT id FROM verdicts WHERE id > "+newest+" UNION ALL SELECT id FROM pending) AND "+over)
		}
		return err
	})
	return standings, err
}

// standingsAfter is the counted standings, followed by the chosen runs.
func standingsAfter(ctx context.Context, db querier, chosen string) ([]Standing, error) {
	type row struct {
		id, lastRun, lastPass int64
		pending               bool
		Standing
	}
	rows, err := collectAny(ctx, db, query{text: `SELECT 0 AS id, 0, session, streak, reason, last_run, last_pass FROM standings UNION ALL
		SELECT id, id IN (SELECT id FROM pending), session, NOT pass, reason, time + duration_ms * 1000, pass * (time + duration_ms * 1000) FROM verdicts WHERE ` + chosen + " ORDER BY id",
	}, func(rows *sql.Rows) (r row, err error) {
		err = rows.Scan(&r.id, &r.pending, &r.Session, &r.Streak, &r.Reason, &r.lastRun, &r.lastPass)
		return r, err
	})
	all := map[string]Standing{}
	for _, r := range rows {
		r.LastRun = time.UnixMicro(r.lastRun)
		switch before := all[r.Session]; {
		case r.pending && r.LastRun.Before(before.LastPass): // It comes out of turn.
			continue
		case r.lastPass != 0:
			r.LastPass = time.UnixMicro(r.lastPass)
		case r.LastRun.Before(before.LastRun) && r.pending:
			r.Standing = before
			r.Streak++
		default:
			r.Streak, r.LastPass = before.Streak+r.Streak, before.LastPass
		}
		all[r.Session] = r.Standing
	}
	return slices.SortedFunc(maps.Values(all), func(a, b Standing) int { return strings.Compare(a.Session, b.Session) }), err
}

func addStandings(ctx context.Context, tx *sql.Tx, chosen string) error {
	standings, err := standingsAfter(ctx, tx, chosen)
	if err != nil {
		return err
	}
	for _, s := range standings {
		const put = "INSERT OR REPLACE INTO standings (session, streak, reason, last_run, last_pass) VALUES (?, ?, ?, ?, ?)"
		if _, err := tx.ExecContext(ctx, put, s.Session, s.Streak, s.Reason, s.LastRun.UnixMicro(), max(s.LastPass.UnixMicro(), 0)); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM standings WHERE session NOT IN (SELECT session FROM standings ORDER BY last_run DESC LIMIT ?)", maxStandings)
	return err
}
