package verdicts

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"tabwarden/agent/model/proof"
)

// Filter chooses runs, for a list and for counts alike. The zero value chooses all.
type Filter struct {
	Since     time.Time
	Failed    bool // only those whose gate or job failed
	Recovered bool // only passes after a search
	Reason    proof.Reason
	Phase     string
	Session   string
}

// outcome is a run's Outcome, or "recovered".
type outcome string

const (
	clean     = outcome(proof.OK)
	recovered = outcome("recovered")
	outcomeOf = "iif(pass, iif(recovered, 'recovered', 'ok'), reason)"
)

// only is the one outcome that the filter chooses, if it is so narrow.
func (f Filter) only() outcome {
	if f.Recovered {
		return recovered
	}
	return outcome(f.Reason)
}

func (f Filter) chooses(b batch) bool {
	return (f.Session == "" || f.Session == b.session) && (f.Reason == "" || outcome(f.Reason) == b.outcome) &&
		(!f.Recovered || b.outcome == recovered) && (!f.Failed || b.outcome != clean && b.outcome != recovered)
}

// narrow adds what chooses does to a condition. The column is the SQL for an outcome.
func (f Filter) narrow(q *query, column string) {
	if f.Session != "" {
		q.and("session = ?", f.Session)
	}
	if f.Reason != "" {
		q.and(column+" = ?", f.Reason)
	}
	if f.Recovered {
		q.and(column+" = ?", recovered)
	}
	if f.Failed {
		q.and(column+" NOT IN (?, ?)", clean, recovered)
	}
}

// Entry is a verdict with its place in the record.
type Entry struct {
	ID int64 `json:"id"`
	proof.Verdict
	Picture bool `json:"picture"` // Record.Picture has one
}

// A place is a position in the order of verdicts.
type place struct{ time, id int64 }

func placeBefore(until time.Time) place {
	if until.IsZero() {
		return place{time: math.MaxInt64}
	}
	return place{time: until.UnixMicro()}
}

// List returns the newest runs that began before until, if that is set. It is never nil, and leaves
// out runs in progress.
func (r *Record) List(ctx context.Context, filter Filter, until time.Time, limit int) ([]Entry, error) {
	return r.list(ctx, filter, placeBefore(until), limit)
}

// PageSize is how many runs All reads at once.
const PageSize = 1000

// All yields verdicts newest first: all of them if limit is 0. It holds neither the file nor more
// than a page while its caller works.
func (r *Record) All(ctx context.Context, filter Filter, limit int) iter.Seq2[[]proof.Verdict, error] {
	if limit == 0 {
		limit = math.MaxInt
	}
	return func(yield func([]proof.Verdict, error) bool) {
		for left, end := limit, placeBefore(time.Time{}); left > 0; left -= PageSize {
			entries, err := r.list(ctx, filter, end, min(left, PageSize))
			page := make([]proof.Verdict, len(entries))
			for i, entry := range entries {
				page[i], end = entry.Verdict, place{entry.Time.UnixMicro(), entry.ID}
			}
			if !yield(page, err) || err != nil || len(page) < PageSize {
				return
			}
		}
	}
}

func (r *Record) list(ctx context.Context, filter Filter, end place, limit int) ([]Entry, error) {
	entries := []Entry{}
	err := r.readOver(ctx, func(db querier, over string) (err error) {
		entries, err = collect(ctx, db, listQuery(filter, over, end, limit), scanEntry)
		return err
	})
	return entries, err
}

const (
	selectEntries = "SELECT id, id IN (SELECT id FROM pictures), " + columns + ", " + extraColumns + ", " + detailColumns + " FROM verdicts"
	joinRest      = " LEFT JOIN extras USING (id) LEFT JOIN details USING (id) WHERE "
)

func listQuery(filter Filter, over string, end place, limit int) query {
	since := filter.Since.UnixMicro()
	q := query{text: selectEntries + joinRest + over}
	// An index of sessions or reasons would hold up every gate while it was built. For a short list, the
	// counts tell which quarters to look in: one more than enough, as the first may have nothing old enough.
	if (filter.Session != "" || filter.only() != "") && filter.Phase == "" && limit < PageSize {
		quarters := query{"SELECT DISTINCT time AS start FROM quarters WHERE time > ? AND time <= ?", []any{since - quarter, end.time}}
		filter.narrow(&quarters, "outcome")
		q.text = selectEntries + " NOT INDEXED" + joinRest + over
		q.and(fmt.Sprintf("id IN (SELECT id FROM (%s ORDER BY time DESC LIMIT %d) CROSS JOIN verdicts ON time >= start AND time < start + %d UNION ALL %s)",
			quarters.text, limit+1, quarter, uncounted), quarters.args...)
	}
	filter.narrow(&q, outcomeOf)
	if filter.Failed || filter.Reason != "" && filter.Reason != proof.OK {
		q.and("pass = 0") // It has an index.
	}
	if filter.Phase != "" {
		q.and("phase = ?", filter.Phase)
	}
	q.and("time >= ? AND time <= ? AND (time < ? OR id < ?) ORDER BY time DESC, id DESC LIMIT ?", since, end.time, end.time, end.id, limit)
	return q
}

func scanEntry(rows *sql.Rows) (Entry, error) {
	var (
		v                       Entry
		micros                  int64
		tab, attempts           []byte
		background, stopped     sql.NullBool
		waited, code, commandMS sql.NullInt64
		profile, opened, stderr sql.NullString
	)
	if err := rows.Scan(&v.ID, &v.Picture, &micros, &v.Pass, &v.Reason, &v.Message, &v.Host, &v.Session, &v.Phase, &v.DurationMS, &v.Recovered, &tab, &attempts,
		&background, &waited, &code, &commandMS, &stopped, &profile, &opened, &stderr); err != nil {
		return v, err
	}
	v.Time, v.Background, v.WaitedMS, v.Profile, v.Opened = time.UnixMicro(micros), background.Bool, waited.Int64, profile.String, opened.String
	if v.Reason == proof.JobFailed {
		v.Pass, v.Reason = true, proof.OK
	}
	if code.Valid {
		v.Command = &proof.Command{ExitCode: int(code.Int64), DurationMS: commandMS.Int64, Stopped: stopped.Bool, Stderr: stderr.String}
	}
	if err := errors.Join(json.Unmarshal(tab, &v.Tab), json.Unmarshal(attempts, &v.Attempts)); err != nil {
		return v, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if earlierRelease := !profile.Valid; earlierRelease {
		v.Redact()
	}
	return v, nil
}
