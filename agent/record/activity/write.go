package activity

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/fnv"
	"slices"
	"time"
)

const (
	keepPictures    = 7 * 24 * time.Hour
	maxPictureBytes = 200_000_000 // of all of them
	// dropAtOnce is the most events that one transaction drops, and so what a new one may have to wait for.
	dropAtOnce = 2000
)

// picture is a JPEG. Its id is the time at which it was kept, in microseconds.
type picture struct {
	id   int64
	jpeg []byte
}

// Add writes events at once, and stamps those that have no time.
func (l *Log) Add(events ...Event) error {
	events = slices.Clone(events)
	for i := range events {
		events[i].Time = cmp.Or(events[i].Time, time.Now())
	}
	return l.append(context.Background(), events, nil)
}

func (l *Log) append(ctx context.Context, events []Event, pictures []picture) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		return errors.Join(insertPictures(ctx, tx, pictures, maxPictureBytes), insert(ctx, tx, events))
	})
}

func insert(ctx context.Context, tx *sql.Tx, events []Event) error {
	add, err := tx.PrepareContext(ctx, "INSERT INTO events (time, session, change, lane, picture, event) VALUES (?, ?, ?, ?, nullif(?, 0), ?)")
	if err != nil {
		return err
	}
	defer add.Close()
	for _, event := range events {
		var lane any
		if event.Count > 0 {
			lane = event.laneNumber()
			event, err = takeEarlier(ctx, tx, lane, event)
			if err != nil {
				return err
			}
		}
		event.Version = 1
		text, err := json.Marshal(event)
		if err == nil {
			_, err = add.ExecContext(ctx, event.Time.UnixNano(), event.Session, event.IsChange(), lane, event.Picture, string(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Event) laneNumber() int64 {
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(e.lane()) // It has no time, and a hash takes anything.
	return int64(hash.Sum64() >> 1)
}

// takeEarlier removes the line that an event repeats, if there is one, and returns the event as standing for both.
func takeEarlier(ctx context.Context, tx *sql.Tx, lane any, event Event) (Event, error) {
	last, err := collect(ctx, tx, "events", "WHERE lane = ? ORDER BY events.id DESC LIMIT 1", lane)
	if err != nil || len(last) == 0 || last[0].gist() != event.gist() || event.Time.Sub(last[0].Time) > foldGap {
		return event, err
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM events WHERE id = ?", last[0].row)
	return event.after(last[0]), err
}

// insertPictures drops the oldest ones, to stay within a number of bytes.
func insertPictures(ctx context.Context, tx *sql.Tx, pictures []picture, limit int) error {
	if len(pictures) == 0 {
		return nil
	}
	for _, p := range pictures {
		_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO pictures VALUES (?, ?, ?)", p.id, len(p.jpeg), p.jpeg)
		if err != nil {
			return err
		}
	}
	var total int
	err := tx.QueryRowContext(ctx, "SELECT sum(size) FROM pictures INDEXED BY picture_sizes").Scan(&total)
	for err == nil && total > limit {
		var size int
		err = tx.QueryRowContext(ctx, "DELETE FROM pictures WHERE id = (SELECT min(id) FROM pictures) RETURNING size").Scan(&size)
		total -= size
	}
	return err
}

// oldestPicture is the least id of a picture that has not expired.
func oldestPicture(keep time.Duration) int64 { return time.Now().Add(-keep).UnixMicro() }

// Prune drops the events that are older than keep, and the pictures that have expired.
func (l *Log) Prune(ctx context.Context, keep time.Duration) error {
	const expired = `DELETE FROM events WHERE id IN (SELECT id FROM events INDEXED BY by_time WHERE time < ?1
		AND id > (SELECT ifnull(max(through), 0) FROM imports WHERE time >= ?1) LIMIT ?2)`
	err := l.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM pictures WHERE id < ?", oldestPicture(min(keep, keepPictures)))
		return err
	})
	for dropped := int64(dropAtOnce); err == nil && dropped == dropAtOnce; {
		err = l.write(ctx, func(tx *sql.Tx) error {
			result, err := tx.ExecContext(ctx, expired, nanoseconds(time.Now().Add(-keep)), dropAtOnce)
			if err == nil {
				dropped, err = result.RowsAffected()
			}
			return err
		})
	}
	return err
}
