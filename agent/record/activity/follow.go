package activity

import (
	"context"
	"database/sql"
	"iter"
	"maps"
	"time"
)

// followEvery is how often the file is looked at. On a Mac, a watch on its folder would open every file there.
const followEvery = 200 * time.Millisecond

// Follow yields what List would return, and then each further batch of events, until ctx ends or with
// an error last. It reads the file, so it carries on through a restart of the agent.
func (l *Log) Follow(ctx context.Context, q Query) iter.Seq2[[]Event, error] {
	return func(yield func([]Event, error) bool) {
		t := &tail{query: q, told: map[Event]Event{}}
		for first := true; ; first = false {
			var events []Event
			err := l.read(ctx, func(db *sql.DB) (err error) {
				events, err = t.read(ctx, db, first)
				return err
			})
			if ctx.Err() != nil || (first || len(events) > 0 || err != nil) && !yield(events, err) || err != nil {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(followEvery):
			}
		}
	}
}

// tail reads what is added to the record.
type tail struct {
	query Query
	row   int64           // the last that was read
	told  map[Event]Event // the lines that may yet take in repeats, by gist
}

func (t *tail) read(ctx context.Context, db *sql.DB, first bool) (events []Event, err error) {
	after := t.row
	err = db.QueryRowContext(ctx, "SELECT ifnull(max(id), 0) FROM events").Scan(&t.row)
	if t.row < after { // The file has been replaced.
		after = 0
	}
	switch {
	case err != nil || t.row == after:
	case first:
		events, err = t.query.list(ctx, db, t.row)
	default:
		clause, args, _ := t.query.where() // It has served once already.
		events, err = collect(ctx, db, "events NOT INDEXED", clause+" AND events.id > ? AND events.id <= ? ORDER BY events.id", append(args, after, t.row)...)
	}
	if len(events) > 0 {
		maps.DeleteFunc(t.told, func(_, line Event) bool { return time.Since(line.Time) > 2*foldGap })
	}
	for i, event := range events {
		events[i] = t.news(event)
	}
	return events, err
}

// news counts only the repeats that a line has taken in since it was last told.
func (t *tail) news(line Event) Event {
	if line.Count == 0 {
		return line
	}
	earlier := t.told[line.gist()]
	t.told[line.gist()] = line
	if earlier.Count > 0 && earlier.began().Equal(line.began()) {
		line.Count, line.First = line.Count-earlier.Count, earlier.Time
	}
	if line.Count == 1 {
		line.First = time.Time{}
	}
	return line
}
