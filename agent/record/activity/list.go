package activity

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Query chooses events. The zero Query chooses all.
type Query struct {
	Session string
	Since   time.Time // at or after
	Until   time.Time // before
	Changes bool      // only those for which IsChange holds
	Limit   int       // how many of the latest
	Oldest  bool      // the limit takes the earliest instead

	// After and Before are for paging. Each is the Cursor of a listed event, or "".
	After, Before string
}

// ErrBadCursor is the error for a query's After or Before that no event gave.
var ErrBadCursor = errors.New("that is no event's cursor")

// Cursor is a listed event's place in the record.
func (e Event) Cursor() string { return fmt.Sprintf("%d_%d", e.Time.UnixNano(), e.row) }

// nanoseconds is a time as it is stored. One that is out of range is earlier or later than all.
func nanoseconds(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func (q Query) where() (clause string, args []any, err error) {
	from, to := nanoseconds(q.Since), int64(math.MaxInt64)
	if !q.Until.IsZero() {
		to = max(nanoseconds(q.Until), 0) - 1
	}
	clause = "WHERE TRUE"
	add := func(condition string, values ...any) {
		clause, args = clause+" AND "+condition, append(args, values...)
	}
	for side, cursor := range map[string]string{">": q.After, "<": q.Before} {
		if cursor == "" {
			continue
		}
		var at, row int64
		_, err := fmt.Sscanf(cursor, "%d_%d", &at, &row)
		if err != nil {
			return "", nil, fmt.Errorf("%.50q: %w", cursor, ErrBadCursor)
		}
		add("(time != ? OR events.id "+side+" ?)", at, row)
		if side == ">" {
			from = max(from, at)
		} else {
			to = min(to, at)
		}
	}
	add("time BETWEEN ? AND ?", from, to)
	if q.Session != "" {
		add("session = ?", q.Session)
	}
	if q.Changes {
		add("change")
	}
	return clause, args, nil
}

// List returns the events that a query chooses, oldest first.
func (l *Log) List(q Query) (events []Event, err error) {
	ctx := context.Background()
	err = l.read(ctx, func(db *sql.DB) (err error) {
		events, err = q.list(ctx, db, math.MaxInt64)
		return err
	})
	return events, err
}

// list leaves out the rows that were written after one.
func (q Query) list(ctx context.Context, db querier, through int64) ([]Event, error) {
	clause, args, err := q.where()
	if err != nil {
		return nil, err
	}
	order, limit := "DESC", math.MaxInt
	if q.Oldest {
		order = "ASC"
	}
	if q.Limit > 0 {
		limit = q.Limit
	}
	// The plus keeps SQLite from walking the ids.
	events, err := collect(ctx, db, "events", fmt.Sprintf("%s AND +events.id <= ? ORDER BY time %s, events.id %[2]s LIMIT ?", clause, order), append(args, through, limit)...)
	if !q.Oldest {
		slices.Reverse(events)
	}
	return events, err
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect reads events. One whose picture has gone names none.
func collect(ctx context.Context, db querier, table, clauses string, args ...any) ([]Event, error) {
	query := "SELECT events.id, event, ifnull(pictures.id, 0) FROM " + table + " LEFT JOIN pictures ON pictures.id = picture " + clauses
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	events, oldest := []Event{}, oldestPicture(keepPictures)
	for rows.Next() {
		var (
			event Event
			text  sql.RawBytes
			kept  int64
		)
		err := rows.Scan(&event.row, &text, &kept)
		if err == nil {
			err = json.Unmarshal(text, &event)
		}
		if err != nil {
			return nil, err
		}
		if kept < oldest {
			event.Picture = 0
		}
		events = append(events, event)
	}
	return events, rows.Err()
}

// Picture returns the JPEG that an event names, or nil if it has gone. It shows a signed-in page.
func (l *Log) Picture(ctx context.Context, id int64) (jpeg []byte, err error) {
	err = l.read(ctx, func(db *sql.DB) error {
		return db.QueryRowContext(ctx, "SELECT (SELECT jpeg FROM pictures WHERE id = ? AND id >= ?)", id, oldestPicture(keepPictures)).Scan(&jpeg)
	})
	return jpeg, err
}

// Span is when a session has events.
type Span struct {
	Session string    `json:"session"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
}

// Sessions lists every session in the record, the latest at work first.
func (l *Log) Sessions(ctx context.Context) ([]Span, error) {
	// It leaps from name to name in the index. GROUP BY would read every event.
	const query = `
		WITH RECURSIVE names(name) AS (
			SELECT min(session) FROM events UNION ALL
			SELECT (SELECT min(session) FROM events WHERE session > name) FROM names WHERE name IS NOT NULL)
		SELECT name, (SELECT min(time) FROM events WHERE session = name), (SELECT max(time) FROM events WHERE session = name)
		FROM names WHERE name != '' ORDER BY 3 DESC`
	spans := []Span{}
	err := l.read(ctx, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var (
				name        string
				first, last int64
			)
			err := rows.Scan(&name, &first, &last)
			if err != nil {
				return err
			}
			spans = append(spans, Span{name, time.Unix(0, first), time.Unix(0, last)})
		}
		return rows.Err()
	})
	return spans, err
}
