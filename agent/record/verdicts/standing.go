package verdicts

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

const (
	// maxStandings is how many sessions are remembered, of those that have run most recently.
	maxStandings = 500
	// maxUncounted bounds the work of reading them in a record that is still being counted.
	maxUncounted = 2000
)

// A run is as much of one as a standing needs.
type run struct {
	session      string
	outcome      proof.Reason
	began, ended time.Time
	exitCode     sql.NullInt64
	opened       sql.NullString
	profile      sql.NullString
	inProgress   bool
	pending      bool // later runs have been counted before it
}

// standing is one that runs are being added to, in the order in which they began.
type standing struct {
	model.Standing
	inProgress bool // an earlier run of the session is
}

func (s *standing) add(r run) {
	switch job := s.FailedJob; {
	case r.inProgress:
		s.inProgress = true
		return
	case r.pending && r.ended.Before(s.LastPass):
		return
	// A job may run gates of its own. Their passes do not make up for its failing.
	case r.outcome == proof.OK && job != nil && (s.inProgress || r.began.After(job.Began) && r.began.Before(job.Ended)):
		return
	}
	if !r.pending || !r.ended.Before(s.LastRun) {
		s.Reason, s.LastRun = string(r.outcome), r.ended
	}
	incident := func(kind proof.Reason) *model.Incident {
		return &model.Incident{
			Session: r.session, Kind: string(kind), Began: r.began, Ended: r.ended, ExitCode: int(r.exitCode.Int64), Address: r.opened.String, Profile: r.profile.String,
		}
	}
	switch r.outcome {
	case proof.OK:
		s.Streak, s.SignedOut, s.LastPass = 0, nil, r.ended
	case proof.JobFailed:
		s.Streak, s.SignedOut = 0, nil
	case proof.SignedOut:
		s.Streak, s.SignedOut = s.Streak+1, incident(proof.SignedOut)
	default:
		s.Streak++
	}
	if r.exitCode.Int64 != 0 {
		s.FailedJob = incident(proof.JobFailed)
	} else if r.exitCode.Valid && r.outcome == proof.OK {
		s.FailedJob = nil
	}
}

// readStandings lists every session that has run, by name.
func readStandings(ctx context.Context, db querier, over string) ([]model.Standing, error) {
	newest := fmt.Sprintf("max((SELECT through FROM counted), (SELECT max(id) FROM verdicts) - %d)", maxUncounted)
	return standingsAfter(ctx, db, "id IN (SELECT id FROM verdicts WHERE id > "+newest+" UNION ALL SELECT id FROM pending)", over)
}

// standingsAfter is the counted standings, followed by the chosen runs. One statement reads both, so
// that no run is counted in between.
func standingsAfter(ctx context.Context, db querier, chosen, over string) ([]model.Standing, error) {
	all := map[string]*standing{}
	_, err := collect(ctx, db, query{text: `
		SELECT 0 AS id, session, reason, last_pass, last_run, NULL, NULL, NULL, 0, 0, streak, failed_job, signed_out FROM standings UNION ALL
		SELECT id, session, reason, time, time + duration_ms * 1000, exit_code, opened, profile, NOT ` + over + `, id IN (SELECT id FROM pending), 0, 'null', 'null'
		FROM verdicts` + joinRest + chosen + " AND +id > (SELECT in_standings FROM counted) ORDER BY id",
	}, func(rows *sql.Rows) (any, error) {
		var (
			id, first, last      int64
			r                    run
			streak               int
			failedJob, signedOut []byte
		)
		if err := rows.Scan(&id, &r.session, &r.outcome, &first, &last, &r.exitCode, &r.opened, &r.profile, &r.inProgress, &r.pending, &streak, &failedJob, &signedOut); err != nil {
			return nil, err
		}
		if all[r.session] == nil {
			all[r.session] = &standing{Standing: model.Standing{Session: r.session}}
		}
		s := all[r.session]
		if id != 0 {
			r.began, r.ended = time.UnixMicro(first), time.UnixMicro(last)
			s.add(r)
			return nil, nil
		}
		s.Streak, s.Reason, s.LastRun = streak, string(r.outcome), time.UnixMicro(last)
		if first != 0 {
			s.LastPass = time.UnixMicro(first)
		}
		return nil, errors.Join(json.Unmarshal(failedJob, &s.FailedJob), json.Unmarshal(signedOut, &s.SignedOut))
	})
	var standings []model.Standing
	for _, s := range all {
		if !s.LastRun.IsZero() {
			standings = append(standings, s.Standing)
		}
	}
	slices.SortStableFunc(standings, func(a, b model.Standing) int { return strings.Compare(a.Session, b.Session) })
	return standings, err
}

func addStandings(ctx context.Context, tx *sql.Tx, chosen, over string) error {
	standings, err := standingsAfter(ctx, tx, chosen, over)
	if err != nil {
		return err
	}
	for _, s := range standings {
		failedJob, _ := json.Marshal(s.FailedJob) // It is plain data.
		signedOut, _ := json.Marshal(s.SignedOut)
		const put = "INSERT OR REPLACE INTO standings (session, streak, reason, last_run, last_pass, failed_job, signed_out) VALUES (?, ?, ?, ?, ?, ?, ?)"
		if _, err := tx.ExecContext(ctx, put, s.Session, s.Streak, s.Reason, s.LastRun.UnixMicro(), max(s.LastPass.UnixMicro(), 0), string(failedJob), string(signedOut)); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM standings WHERE session NOT IN (SELECT session FROM standings ORDER BY last_run DESC LIMIT ?)", maxStandings)
	return err
}
