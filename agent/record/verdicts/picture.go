package verdicts

import (
	"context"
	"database/sql"
	"fmt"
)

// The bounds on the pictures of failed runs, which come to 40 MB.
const (
	MaxPictures     = 200
	MaxPictureBytes = 200_000
)

// AddPicture keeps a JPEG with the verdict that Begin added, in place of the oldest if there are too many.
// It shrinks one that is too large.
func (r *Record) AddPicture(ctx context.Context, id int64, jpeg []byte) error {
	jpeg, err := shrink(jpeg)
	if err != nil {
		return fmt.Errorf("shrinking the picture: %w", err)
	}
	return r.change(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM pictures WHERE id <= (SELECT id FROM pictures ORDER BY id DESC LIMIT 1 OFFSET ?)", MaxPictures-1); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO pictures (id, jpeg) VALUES (?, ?)", id, jpeg)
		return err
	})
}

// Picture is the JPEG that was kept with an entry, or nil.
func (r *Record) Picture(ctx context.Context, id int64) (jpeg []byte, err error) {
	err = r.read(ctx, func(db querier) error {
		_, err := collect(ctx, db, query{"SELECT jpeg FROM pictures WHERE id = ?", []any{id}}, func(rows *sql.Rows) (any, error) {
			return nil, rows.Scan(&jpeg)
		})
		return err
	})
	return jpeg, err
}
