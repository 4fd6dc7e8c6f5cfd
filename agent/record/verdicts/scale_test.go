package verdicts

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestQueriesUseIndexes(t *testing.T) {
	const joinByID = "; SEARCH extras USING INTEGER PRIMARY KEY (rowid=?) LEFT-JOIN; USING ROWID SEARCH ON TABLE pictures FOR IN-OPERATOR"
	record, since := withHistory(t), march(2, 0, 0)
	over, err := overCondition(t.Context(), record.db)
	ok(t, err)
	for _, c := range []struct {
		query query
		plan  string // a regular expression for the whole plan, so a sort would fail it
	}{
		{listQuery(Filter{Limit: 50}, over), `SCAN verdicts USING INDEX by_time`},
		{listQuery(Filter{Since: since}, over), `SEARCH verdicts USING INDEX by_time \(time>\?\)`},
		{listQuery(Filter{Failed: true, Limit: 50}, over), `SEARCH verdicts USING INDEX by_pass \(pass=\?\)`},
		{listQuery(Filter{Phase: "send", Limit: 50}, over), `SEARCH verdicts USING INDEX by_phase \(phase=\?\)`},
		{listQuery(Filter{Since: since, Failed: true, Phase: "send"}, over), `SEARCH verdicts USING INDEX \w+ \(\w+=\? AND time>\?\)`},
		{listQuery(Filter{Session: "mail", Limit: 50}, over), `SCAN verdicts USING INDEX by_time`},
		{query{runningQuery + over + ")", []any{1}}, `.*SEARCH verdicts USING (COVERING )?INDEX running \(running_until>\?\)`},
		{query{text: streakQuery + over}, `SEARCH verdicts USING INTEGER PRIMARY KEY \(rowid>\?\); SCALAR SUBQUERY 1; SCAN verdicts`},
		{summaryQuery(Filter{Since: since}, over), `.*SEARCH verdicts USING INDEX by_time \(time>\?\).*`},
		{tallyQuery(since, over), `.*COVERING INDEX by_pass \(pass=\? AND time>\? AND time<\?\).*INDEX by_pass \(pass=\? AND time>\? AND time<\?\)`},
		{query{unfinishedRuns, []any{1}}, `SEARCH verdicts USING INDEX running \(running_until>\?\)`},
		{query{updateRun, make([]any, 13)}, `SEARCH verdicts USING INTEGER PRIMARY KEY \(rowid=\?\)`},
	} {
		steps, err := collect(t.Context(), record.db, query{"EXPLAIN QUERY PLAN " + c.query.text, c.query.args}, func(rows *sql.Rows) (step string, err error) {
			err = rows.Scan(new(int), new(int), new(int), &step)
			return step, err
		})
		ok(t, err)
		if plan := strings.TrimSuffix(strings.Join(steps, "; "), joinByID); !regexp.MustCompile("^" + c.plan + "$").MatchString(plan) {
			t.Errorf("%s\nhas the plan %s", c.query.text, plan)
		}
	}
}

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
					same(b, "runs", len(list(b, record, Filter{Limit: limit})), min(rows, limit))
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
