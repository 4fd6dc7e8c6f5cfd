// Command fill grows a record of verdicts to a number of runs, as a gate every 30 seconds would have.
//
//	fill FILE RUNS
package main

import (
	"context"
	"database/sql"
	"log"
	"os"

	"tabwarden/agent/record/verdicts"
)

// grow copies the first run back in time, for six sessions. One in ten fails, and one in seven of the rest recovers.
const grow = `
WITH RECURSIVE copies(n) AS (SELECT CAST(?1 AS INTEGER) - 1 UNION ALL SELECT n - 1 FROM copies WHERE n > ?2)
INSERT INTO verdicts (time, pass, reason, message, host, session, phase, duration_ms, recovered, tab, attempts, pid)
SELECT time - n * 30000000, n % 10 > 0, iif(n % 10 > 0, 'ok', 'timeout'), message, host, 'chat-' || (n % 6), phase, duration_ms,
	n % 10 > 0 AND n % 7 = 0, tab, attempts, pid
FROM copies, (SELECT * FROM verdicts WHERE id = 1)`

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: fill FILE RUNS")
	}
	if err := fill(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func fill(ctx context.Context, path, runs string) error {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	defer db.Close()
	var present int
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM verdicts").Scan(&present); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, grow, runs, present); err != nil {
		return err
	}
	// The agent would have counted them as they came.
	record := verdicts.At(path)
	defer record.Close()
	return record.Upkeep(ctx, 0)
}
