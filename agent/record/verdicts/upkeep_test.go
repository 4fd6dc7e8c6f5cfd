package verdicts

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/model/proof"
)

// varied adds runs from ?2 on, ?3 microseconds apart. Some sessions and outcomes are rare, and each
// two runs begin at the same moment.
const varied = `
WITH RECURSIVE runs(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM runs WHERE n + 1 < ?1)
INSERT INTO verdicts (` + columns + `, pid)
SELECT ?2 + (n - n % 2) * ?3, n % 7 > 0, iif(n % 7 > 0, 'ok', iif(n % 49, 'timeout', 'paused')), printf('%.300c', 'x'), 'mac',
	iif(n % 97 = 5, 'rare', iif(n % 3, 'mail', '')), iif(n % 5, '', 'send'), 4, n % 7 > 0 AND n % 11 = 0, 'null', '[]', 1
FROM runs`

// withRuns has runs that are spread evenly over the last days.
func withRuns(t testing.TB, runs, days int) *Record {
	record := newRecord(t)
	ok(t, record.create())
	span := time.Duration(days) * 24 * time.Hour
	execute(t, record, varied, runs, time.Now().Add(-span).UnixMicro(), span.Microseconds()/int64(runs))
	return record
}

func daysAgo(days int) time.Time { return Daily.start(time.Now().AddDate(0, 0, -days)) }

func filters() []Filter {
	return []Filter{
		{}, {Failed: true}, {Recovered: true}, {Session: "mail"}, {Session: "rare"}, {Session: "nobody"}, {Reason: proof.Paused},
		{Session: "rare", Failed: true}, {Session: "mail", Reason: proof.Timeout, Since: daysAgo(3), Until: daysAgo(1)},
	}
}

func chart(t testing.TB, record *Record, step Step, filter Filter) Chart {
	t.Helper()
	c, err := record.Chart(t.Context(), step, filter)
	ok(t, err)
	return c
}

func summary(t testing.TB, record *Record, filter Filter) []Day {
	t.Helper()
	days, err := record.Summary(t.Context(), filter)
	ok(t, err)
	return days
}

func standings(t testing.TB, record *Record) []Standing {
	t.Helper()
	all, err := record.Standings(t.Context())
	ok(t, err)
	return all
}

func pages(t testing.TB, record *Record, filter Filter) []proof.Verdict {
	t.Helper()
	all := []proof.Verdict{}
	filter.Limit = 37
	for page, more := (Page{}), true; more; more = page.Next != 0 {
		var err error
		page, err = record.Page(t.Context(), filter, page.Next)
		ok(t, err)
		for _, entry := range page.Entries {
			all = append(all, entry.Verdict)
		}
	}
	return all
}

// agreeWithRows compares pages and charts with what a plain list of the rows says.
func agreeWithRows(t *testing.T, record *Record) {
	t.Helper()
	for _, filter := range filters() {
		rows := list(t, record, filter)
		if got := pages(t, record, filter); !slices.EqualFunc(got, rows, func(a, b proof.Verdict) bool { return a.Time.Equal(b.Time) && a.Reason == b.Reason }) {
			t.Errorf("%+v: the pages have %d runs and the list has %d, or they differ", filter, len(got), len(rows))
		}
		if filter.Since.IsZero() {
			filter.Since = daysAgo(6)
		}
		for _, step := range []Step{Hourly, Daily} {
			want, got := map[int64][3]int{}, map[int64][3]int{}
			for _, v := range rows {
				var day Day
				day.Failures = map[proof.Reason]int{}
				day.add(batch{pass: v.Pass, recovered: v.Recovered, runs: 1})
				sum := want[step.start(v.Time).Unix()]
				want[step.start(v.Time).Unix()] = [3]int{sum[0] + day.Clean, sum[1] + day.Recovered, sum[2] + day.Failed}
			}
			for _, bar := range chart(t, record, step, filter).Bars {
				if counts := [3]int{bar.Clean, bar.Recovered, bar.Failed}; counts != [3]int{} {
					got[bar.Start.Unix()] = counts
				}
			}
			same(t, "bars", got, want)
		}
	}
	phase := Filter{Session: "rare", Phase: "send"}
	same(t, "pages of one phase", pages(t, record, phase), list(t, record, phase))
}

func TestCountingChangesNoAnswer(t *testing.T) {
	record := withRuns(t, 1200, 5)
	agreeWithRows(t, record)
	before := standings(t, record)
	ok(t, record.Upkeep(t.Context(), 0))
	agreeWithRows(t, record)
	same(t, "standings", standings(t, record), before)
	execute(t, record, varied, 60, daysAgo(2).UnixMicro(), time.Minute.Microseconds()) // as after the clock was set back
	agreeWithRows(t, record)
	c := chart(t, record, Daily, Filter{Since: daysAgo(6), Session: "rare"})
	same(t, "bars", len(c.Bars), 7)
	same(t, "sessions", c.Sessions, []string{"mail", "rare"})
	same(t, "reasons", c.Reasons, []proof.Reason{proof.OK, proof.Paused, proof.Timeout})
}

func TestChartRefusesWhatItCannotDraw(t *testing.T) {
	for step, since := range map[Step]time.Time{"week": daysAgo(1), Hourly: daysAgo(50), Daily: {}} {
		if _, err := newRecord(t).Chart(t.Context(), step, Filter{Since: since}); err == nil {
			t.Errorf("drew %s since %s", step, since)
		}
	}
}

func TestStepsFollowAChangeOfTheClocks(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	ok(t, err)
	defer func(was *time.Location) { time.Local = was }(time.Local)
	time.Local = zone
	for day, hours := range map[time.Time]int{march(8, 0, 0): 23, time.Date(2026, 11, 1, 0, 0, 0, 0, zone): 25} {
		starts, err := Hourly.between(day, Daily.next(day))
		ok(t, err)
		same(t, "hours", len(starts)-1, hours)
	}
}

func TestRunInProgressIsCountedAsItEnds(t *testing.T) {
	record, v := withRuns(t, 10, 1), proof.Verdict{Session: "held", Reason: proof.Interrupted, Time: time.Now()}
	id, err := record.Begin(t.Context(), v)
	ok(t, err)
	countMore := func() map[proof.Reason]int {
		execute(t, record, varied, worthCounting, daysAgo(1).UnixMicro(), 1)
		ok(t, record.Upkeep(t.Context(), 0))
		totals, err := record.Totals(t.Context())
		ok(t, err)
		return totals
	}
	same(t, "in progress", countMore()[proof.Interrupted], 0)
	ok(t, record.Extend(t.Context(), id, v, time.Now().Add(-time.Minute)))
	same(t, "late", countMore()[proof.Interrupted], 1)
	v.Reason = proof.HoldTooLong
	ok(t, record.Finish(t.Context(), id, v))
	for range 2 {
		totals := countMore()
		same(t, "finished", [2]int{totals[proof.Interrupted], totals[proof.HoldTooLong]}, [2]int{0, 1})
	}
}

func TestKilledRunBeforeAPassIsNoStreak(t *testing.T) {
	record, now := newRecord(t), time.Now().Truncate(time.Second)
	for i, pass := range []bool{false, true, false, false} {
		v := proof.Verdict{Session: "post", Pass: pass, Reason: proof.Timeout, Time: now.Add(time.Duration(i-9) * time.Second)}
		id, err := record.Begin(t.Context(), v)
		ok(t, err)
		if i == 0 {
			ok(t, record.Extend(t.Context(), id, v, now.Add(-time.Minute)))
		} else {
			ok(t, record.Finish(t.Context(), id, v))
		}
	}
	want := Standing{Session: "post", Streak: 2, Reason: proof.Timeout, LastRun: now.Add(-6 * time.Second), LastPass: now.Add(-8 * time.Second)}
	same(t, "uncounted", standings(t, record), []Standing{want})
	execute(t, record, varied, worthCounting, daysAgo(1).UnixMicro(), 1)
	ok(t, record.Upkeep(t.Context(), 0))
	same(t, "counted", standings(t, record)[2], want)
}

func TestDroppedRunsStillCount(t *testing.T) {
	record := withRuns(t, 1500, 60)
	ok(t, record.AddPicture(t.Context(), 1, []byte("jpeg")))
	answers := func() (all []any) {
		for _, filter := range filters() {
			all = append(all, summary(t, record, filter))
			filter.Since = daysAgo(61)
			all = append(all, chart(t, record, Daily, filter))
			filter.Since = daysAgo(30)
			all = append(all, chart(t, record, Hourly, filter))
		}
		totals, err := record.Totals(t.Context())
		ok(t, err)
		return append(all, totals, standings(t, record))
	}
	before, kept := answers(), list(t, record, Filter{Since: daysAgo(2)})
	for range 2 {
		ok(t, record.Upkeep(t.Context(), 48*time.Hour))
		same(t, "answers", answers(), before)
		same(t, "rows", list(t, record, Filter{}), kept)
	}
	jpeg, err := record.Picture(t.Context(), 1)
	ok(t, err)
	same(t, "a dropped run's picture", len(jpeg), 0)
	ok(t, record.Check(t.Context()))
}

func TestFileStopsGrowing(t *testing.T) {
	record, sizes := withRuns(t, 1, 1), []int{}
	for round := range 6 {
		execute(t, record, varied, 2000, daysAgo(20-round).UnixMicro(), time.Second.Microseconds())
		ok(t, record.Upkeep(t.Context(), 48*time.Hour))
		ok(t, record.Close())
		sizes = append(sizes, len(contents(t, record.path)))
	}
	if sizes[5] > sizes[1]*21/20 {
		t.Errorf("sizes: %v", sizes)
	}
}

func TestGatesPassDuringUpkeep(t *testing.T) {
	record := withRuns(t, 5000, 30)
	done := make(chan error)
	go func() { done <- record.Upkeep(t.Context(), 48*time.Hour) }()
	runs := 5000
	for busy := true; busy; runs++ {
		same(t, "a run", runOnce(record.path, browser{}, "").Reason, proof.OK)
		select {
		case err := <-done:
			ok(t, err)
			busy = false
		default:
		}
	}
	totals, err := record.Totals(t.Context())
	ok(t, err)
	same(t, "runs", totals[proof.OK]+totals[proof.Timeout]+totals[proof.Paused], runs)
}

func TestVersion1FileHasAHistory(t *testing.T) {
	record := At(filepath.Join(t.TempDir(), "verdicts.db"))
	defer record.Close()
	ok(t, os.WriteFile(record.path, contents(t, "testdata/v1.db"), 0o600))
	days := summary(t, record, Filter{})
	answers := func() {
		same(t, "days", summary(t, record, Filter{}), days)
		same(t, "pages", pages(t, record, Filter{Session: "mail"}), history()[:1])
		same(t, "standings", len(standings(t, record)), 2)
		same(t, "the second day", chart(t, record, Daily, Filter{Since: march(1, 12, 0), Until: march(3, 0, 0)}).Bars[1],
			Bar{Start: march(2, 0, 0), Recovered: 1, Failed: 1, Failures: map[proof.Reason]int{proof.Timeout: 1}})
	}
	ok(t, record.Upkeep(t.Context(), 0))
	answers()
	same(t, "the file with nothing to do", bytes.Equal(contents(t, record.path), contents(t, "testdata/v1.db")), true)
	ok(t, record.Upkeep(t.Context(), time.Since(march(3, 12, 0))))
	answers()
	same(t, "the newest row, which stays", list(t, record, Filter{}), history()[:1])
}

func TestPicturesAreBounded(t *testing.T) {
	record := withRuns(t, MaxPictures+5, 1)
	for id := range int64(MaxPictures + 2) {
		ok(t, record.AddPicture(t.Context(), id+1, []byte{byte(id)}))
	}
	if record.AddPicture(t.Context(), MaxPictures+5, make([]byte, MaxPictureBytes+1)) == nil {
		t.Error("kept something large that is no picture")
	}
	page, err := record.Page(t.Context(), Filter{Limit: maxPage}, 0)
	ok(t, err)
	for _, entry := range page.Entries {
		var want []byte
		if entry.ID > 2 && entry.ID <= MaxPictures+2 {
			want = []byte{byte(entry.ID - 1)}
		}
		jpeg, err := record.Picture(t.Context(), entry.ID)
		ok(t, err)
		same(t, "picture", []any{jpeg, entry.Picture}, []any{want, want != nil})
	}
}

// History is a chart and a page, each of which opens the file.
func BenchmarkHistory(b *testing.B) {
	for name, size := range map[string][2]int{"thousand": {1000, 1}, "million": {1_000_000, 347}} {
		record := withRuns(b, size[0], size[1])
		start := time.Now()
		ok(b, record.Upkeep(b.Context(), 0))
		ok(b, record.Close())
		b.Log(name, "counted in", time.Since(start))
		for label, filter := range map[string]Filter{"all": {}, "mail": {Session: "mail"}, "rare": {Session: "rare"}, "nobody": {Session: "nobody"}, "paused": {Reason: proof.Paused}} {
			for step, days := range map[Step]int{Hourly: 2, Daily: 30} {
				b.Run(label+"/"+string(step)+"/"+name, func(b *testing.B) {
					for b.Loop() {
						_, err := record.Page(b.Context(), filter, 0)
						ok(b, err)
						shown := filter
						shown.Since = daysAgo(days)
						chart(b, record, step, shown)
					}
				})
			}
		}
	}
}

func TestHistoryReadsNoRowsInVain(t *testing.T) {
	record := withHistory(t)
	filter, end := Filter{Session: "mail", Limit: 50}, place{1, 1}
	for _, q := range []query{
		chartQuery(Daily, daysAgo(1), daysAgo(0), "1"), hoursQuery(filter, end), uncountedQuery(filter, "1", 0, end), stretchQuery(filter, "1", 0, end),
		{expired, []any{1}},
	} {
		steps, err := collect(t.Context(), record.db, query{"EXPLAIN QUERY PLAN " + q.text, q.args}, func(rows *sql.Rows) (step string, err error) {
			err = rows.Scan(new(int), new(int), new(int), &step)
			return step, err
		})
		ok(t, err)
		if slices.ContainsFunc(steps, func(step string) bool {
			return strings.HasPrefix(step, "SCAN verdicts") || strings.HasPrefix(step, "SCAN counts")
		}) {
			t.Errorf("%s\nhas the plan %q", q.text, steps)
		}
	}
}
