package verdicts

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"tabwarden/agent/model/proof"
)

// The entries on a page.
const (
	usualPage = 50
	maxPage   = 500
)

// Entry is a verdict with its place in the record.
type Entry struct {
	ID int64 `json:"id"`
	proof.Verdict
	Picture bool `json:"picture"` // Record.Picture has one
}

// Shareable is the entry with nothing of the person's tabs.
func (e Entry) Shareable() Entry {
	e.Verdict = e.Verdict.Shareable()
	return e
}

// Page is a part of a list of verdicts.
type Page struct {
	Entries []Entry `json:"entries"` // newest first
	Next    int64   `json:"next"`    // what to ask for the page after this one with; 0 at the end
}

// A place is a position in the order of verdicts.
type place struct{ time, id int64 }

// Page lists the verdicts that are older than the entry whose ID is before, or with 0 the newest.
func (r *Record) Page(ctx context.Context, filter Filter, before int64) (Page, error) {
	size := min(cmp.Or(max(filter.Limit, 0), usualPage), maxPage)
	filter.Limit = size + 1
	page := Page{Entries: []Entry{}}
	err := r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err != nil {
			return err
		}
		end := place{math.MaxInt64, before}
		if before != 0 { // If it has been dropped, so has all that is older.
			if err := db.QueryRowContext(ctx, "SELECT ifnull(max(time), 0) FROM verdicts WHERE id = ?", before).Scan(&end.time); err != nil {
				return err
			}
		}
		page.Entries, err = search(ctx, db, filter, over, end)
		return err
	})
	if len(page.Entries) > size {
		page.Entries, page.Next = page.Entries[:size], page.Entries[size-1].ID
	}
	return page, err
}

// search has no index of sessions or reasons, which would hold up every gate while it was built.
// The counts tell it which hours to look in.
func search(ctx context.Context, db querier, filter Filter, over string, end place) ([]Entry, error) {
	if !filter.Until.IsZero() && filter.Until.UnixMicro() <= end.time {
		end = place{filter.Until.UnixMicro(), 0}
	}
	since := filter.Since.UnixMicro()
	hoursQuery := hoursQuery(filter, end)
	filter.Since, filter.Until = time.Time{}, time.Time{} // SQLite must not choose among bounds.
	if filter.Session == "" && filter.Reason == "" && !filter.Recovered {
		return readEntries(ctx, db, stretchQuery(filter, over, since, end))
	}
	// These come first, since a run that is counted meanwhile must be in one list or the other.
	recent, err := readEntries(ctx, db, uncountedQuery(filter, over, since, end))
	if err != nil {
		return recent, err
	}
	hours, err := collectAny(ctx, db, hoursQuery, func(rows *sql.Rows) (middle int64, err error) {
		err = rows.Scan(&middle)
		return middle, err
	})
	found := []Entry{}
	for _, middle := range hours {
		if err != nil || len(found) >= filter.Limit {
			break
		}
		if last := middle + halfHour; last <= end.time {
			end = place{last, 0}
		}
		var more []Entry
		more, err = readEntries(ctx, db, stretchQuery(filter, over, max(since, middle-halfHour), end))
		found, end = append(found, more...), place{min(end.time, middle-halfHour), 0}
	}
	found = append(found, recent...)
	slices.SortFunc(found, func(a, b Entry) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) })
	return slices.CompactFunc(found, func(a, b Entry) bool { return a.ID == b.ID }), err
}

const halfHour = int64(30 * time.Minute / time.Microsecond)

func stretchQuery(filter Filter, over string, since int64, end place) query {
	q := filter.where(over)
	q.and("time >= ? AND time <= ? AND (time < ? OR id < ?)", since, end.time, end.time, end.id)
	return q.newestFirst("time", filter.Limit)
}

func uncountedQuery(filter Filter, over string, since int64, end place) query {
	inner := filter.where(over)
	inner.and("time >= ? AND (time, id) < (?, ?)", since, end.time, end.id)
	q := query{"id IN (SELECT id FROM verdicts NOT INDEXED WHERE id IN (" + uncounted + ") AND " + inner.text + ")", inner.args}
	return q.newestFirst("+time", filter.Limit)
}

// hoursQuery lists enough hours to fill a page, even if nothing in the first one is old enough.
func hoursQuery(filter Filter, end place) query {
	q := filter.outcomes("kind = 'hour'")
	q.and("time > ? AND time <= ?", filter.Since.UnixMicro()-halfHour, min(end.time, math.MaxInt64-halfHour)+halfHour)
	if filter.Phase != "" { // The counts know no phases.
		filter.Limit = math.MaxInt32
	}
	return query{"SELECT DISTINCT time FROM counts WHERE " + q.text + " ORDER BY time DESC LIMIT ?", append(q.args, filter.Limit+1)}
}
