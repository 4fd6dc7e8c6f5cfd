package verdicts

import (
	"fmt"
	"testing"
	"time"
)

// fill copies one real run back in time, one every 30 seconds, and makes every tenth a failure.
const fill = `
WITH RECURSIVE copies(n) AS (SELECT ?1 - 1 UNION ALL SELECT n - 1 FROM copies WHERE n > 1)
INSERT INTO verdicts (` + columns + `, pid)
SELECT time - n * 30000000, n % 10 > 0, iif(n % 10 > 0, 'ok', 'timeout'), message, host, session, phase, duration_ms, recovered, tab, attempts, pid
FROM copies, (SELECT * FROM verdicts WHERE id = 1)`

// Each operation opens and closes the file, as a command does.
func BenchmarkRecord(b *testing.B) {
	for _, rows := range []int{10, 1_000_000} {
		record := newRecord(b)
		runOnce(record.path, browser{}, "")
		execute(b, record, fill, rows)
		for _, limit := range []int{10, 50} {
			b.Run(fmt.Sprintf("rows=%d/list=%d", rows, limit), func(b *testing.B) {
				for b.Loop() {
					entries, err := record.List(b.Context(), Filter{}, time.Time{}, limit)
					ok(b, err)
					same(b, "runs", len(entries), min(rows, limit))
				}
			})
		}
		b.Run(fmt.Sprintf("rows=%d/today", rows), func(b *testing.B) {
			yesterday := time.Now().AddDate(0, 0, -1) // a whole day, whatever the hour
			for b.Loop() {
				_, err := record.Today(b.Context(), yesterday)
				ok(b, err)
			}
		})
		b.Run(fmt.Sprintf("rows=%d/run", rows), func(b *testing.B) {
			for b.Loop() {
				same(b, "pass", runOnce(record.path, browser{}, "").Pass, true)
			}
		})
	}
}
