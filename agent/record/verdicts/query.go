package verdicts

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A querier is a pool, a connection or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A query is a piece of SQL with its parameters.
type query struct {
	text string
	args []any
}

func (q *query) and(condition string, args ...any) {
	q.text += " AND " + condition
	q.args = append(q.args, args...)
}

// overCondition is the SQL that holds for a run that is no longer in progress: it has finished,
// its process is gone, or its time is up, which also covers a pid that was used again.
//
// The processes are asked first and the rows read afterwards. The other way round, a run that
// finished and exited in between would look killed.
func overCondition(ctx context.Context, db querier) (string, error) {
	type run struct{ id, pid int }
	now := time.Now().UnixMicro()
	runs, err := collect(ctx, db, query{"SELECT id, pid FROM verdicts WHERE running_until > ?", []any{now}}, func(rows *sql.Rows) (r run, err error) {
		err = rows.Scan(&r.id, &r.pid)
		return r, err
	})
	var killed []string
	for _, run := range runs {
		if syscall.Kill(run.pid, 0) != nil {
			killed = append(killed, strconv.Itoa(run.id))
		}
	}
	return fmt.Sprintf("(ifnull(running_until, 0) <= %d OR id IN (%s))", now, strings.Join(killed, ", ")), err
}

// collect scans every row of a query. The result is never nil.
func collect[T any](ctx context.Context, db querier, q query, scan func(*sql.Rows) (T, error)) ([]T, error) {
	all := []T{}
	rows, err := db.QueryContext(ctx, q.text, q.args...)
	if err != nil {
		return all, err
	}
	defer rows.Close()
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}
