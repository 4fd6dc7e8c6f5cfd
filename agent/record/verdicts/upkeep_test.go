package verdicts

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tabwarden/agent/model"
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
		{Session: "rare", Failed: true}, {Session: "mail", Reason: proof.Timeout, Since: daysAgo(3)},
	}
}

func chart(t testing.TB, record *Record, step Step, filter Filter) Chart {
	t.Helper()
	c, err := record.Chart(t.Context(), step, filter, Now())
	ok(t, err)
	return c
}

func summary(t testing.TB, record *Record, filter Filter) []Day {
	t.Helper()
	days, err := record.Summary(t.Context(), filter, Now())
	ok(t, err)
	return days
}

func standings(t testing.TB, record *Record) []model.Standing {
	t.Helper()
	tally, err := record.Today(t.Context(), Now())
	ok(t, err)
	return tally.Standings
}

// agreeWithRows compares lists, charts and summaries with what all the rows say.
func agreeWithRows(t *testing.T, record *Record) {
	t.Helper()
	all := list(t, record, Filter{})
	for _, filter := range append(filters(), Filter{Session: "rare", Phase: "send"}) {
		if filter.Since.IsZero() { // It is in the middle of a quarter of an hour, between two runs.
			filter.Since = all[len(all)-9].Time
		}
		rows := slices.DeleteFunc(slices.Clone(all), func(v proof.Verdict) bool {
			return v.Time.Before(filter.Since) || !filter.chooses(batchOf(v)) || filter.Phase != "" && v.Phase != filter.Phase
		})
		var short []proof.Verdict
		for end, more := placeBefore(time.Time{}), true; more; {
			entries, err := record.list(t.Context(), filter, end, 97)
			ok(t, err)
			for _, entry := range entries {
				short, end = append(short, entry.Verdict), place{entry.Time.UnixMicro(), entry.ID}
			}
			more = len(entries) == 97
		}
		for _, got := range [][]proof.Verdict{short, list(t, record, filter)} {
			if !slices.EqualFunc(got, rows, func(a, b proof.Verdict) bool { return a.Time.Equal(b.Time) && a.Reason == b.Reason }) {
				t.Errorf("%+v: a list has %d runs of %d, or they differ", filter, len(got), len(rows))
			}
		}
		countsAgree(t, record, filter, rows)
	}
}

func countsAgree(t *testing.T, record *Record, filter Filter, rows []proof.Verdict) {
	t.Helper()
	days := []Day{}
	for _, step := range []Step{Hourly, Daily} {
		for _, bar := range chart(t, record, step, filter).Bars {
			want := Counts{Failures: map[proof.Reason]int{}}
			for _, v := range rows {
				if !v.Time.Before(bar.Start) && v.Time.Before(bar.End) {
					want.add(batchOf(v))
				}
			}
			same(t, "the bar of "+bar.Start.String(), bar.Counts, want)
			if step == Daily && want.Clean+want.Recovered+want.Failed > 0 {
				days = slices.Insert(days, 0, Day{bar.Start.Format(time.DateOnly), want})
			}
		}
	}
	same(t, "summary", summary(t, record, filter), days)
}

func batchOf(v proof.Verdict) batch {
	if v.Recovered {
		return batch{session: v.Session, outcome: recovered, runs: 1}
	}
	return batch{session: v.Session, outcome: outcome(v.Reason), runs: 1}
}

func TestCountingChangesNoAnswer(t *testing.T) {
	record := withRuns(t, 1200, 5)
	agreeWithRows(t, record)
	before := standings(t, record)
	ok(t, record.Upkeep(t.Context(), 0))
	agreeWithRows(t, record)
	same(t, "standings", standings(t, record), before)
	execute(t, record, varied, worthCounting, daysAgo(2).UnixMicro(), time.Minute.Microseconds()) // as after the clock was set back
	agreeWithRows(t, record)
	ok(t, record.Upkeep(t.Context(), 0))
	agreeWithRows(t, record)
	c := chart(t, record, Daily, Filter{Since: daysAgo(6), Session: "rare"})
	same(t, "bars", len(c.Bars), 7)
	same(t, "sessions", c.Sessions, []string{"mail", "rare"})
	same(t, "outcomes", c.Outcomes, []string{"ok", "paused", "recovered", "timeout"})
}

func TestDaysFollowAChangeOfTheMachinesZone(t *testing.T) {
	t.Setenv("TZ", "")
	ok(t, os.Unsetenv("TZ"))
	record := withRuns(t, 300, 5)
	defer func() { localtime = "" }()
	for _, zone := range []string{"Europe/Berlin", "Asia/Kolkata"} {
		localtime = filepath.Join(t.TempDir(), "localtime")
		ok(t, os.Symlink("/usr/share/zoneinfo/"+zone, localtime))
		same(t, "zone", Now().Location().String(), zone)
		agreeWithRows(t, record)
		execute(t, record, varied, worthCounting, daysAgo(1).UnixMicro(), 1)
		ok(t, record.Upkeep(t.Context(), 0))
		agreeWithRows(t, record)
	}
}

func TestStepsFollowAChangeOfTheClocks(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	ok(t, err)
	for day, hours := range map[time.Time]int{time.Date(2026, 3, 8, 0, 0, 0, 0, zone): 23, time.Date(2026, 11, 1, 0, 0, 0, 0, zone): 25} {
		c, err := newRecord(t).Chart(t.Context(), Hourly, Filter{Since: day}, Daily.end(day).Add(-time.Second))
		ok(t, err)
		same(t, "hours", len(c.Bars), hours)
	}
}

func TestJobStaysFailedUntilOneSucceeds(t *testing.T) {
	record, start := newRecord(t), time.Now().Add(-time.Hour).Truncate(time.Second)
	run := func(second int, reason proof.Reason, exitCode ...int) proof.Verdict {
		v := proof.Verdict{Session: "post", Pass: reason == proof.OK, Reason: reason, Time: start.Add(time.Duration(second) * time.Second)}
		if len(exitCode) > 0 {
			v.DurationMS, v.Command = 5000, &proof.Command{ExitCode: exitCode[0]}
		}
		return v
	}
	expect := func(what string, lastPass time.Duration, incidents ...string) {
		t.Helper()
		for range 2 { // as it is read, and as it is counted
			tally, err := record.Today(t.Context(), Now())
			ok(t, err)
			var kinds []string
			for _, incident := range digest(tally, model.Status{}, time.Now()).Incidents {
				kinds = append(kinds, incident.Kind)
			}
			at := slices.IndexFunc(tally.Standings, func(s model.Standing) bool { return s.Session == "post" })
			same(t, what, []any{tally.Standings[at].LastPass.Sub(start), kinds}, []any{lastPass * time.Second, incidents})
			execute(t, record, varied, worthCounting, daysAgo(1).UnixMicro(), 1)
			ok(t, record.Upkeep(t.Context(), 0))
		}
	}
	add(t, record, run(0, proof.OK, 0), run(10, proof.OK, 3), run(12, proof.OK))
	expect("after a job that ran a gate of its own, and failed", 5, "job_failed")
	next := run(20, proof.OK, 3)
	id, err := record.Begin(t.Context(), proof.Verdict{Session: next.Session, Time: next.Time})
	ok(t, err)
	add(t, record, run(22, proof.OK))
	expect("as the next one runs", 5, "job_failed")
	ok(t, record.Finish(t.Context(), id, next))
	add(t, record, run(30, proof.SignedOut))
	expect("at a sign-in page", 5, "signed_out", "job_failed")
	add(t, record, run(40, proof.OK))
	expect("after a pass with no job", 40, "job_failed")
	add(t, record, run(50, proof.OK, 0))
	expect("after a good job", 55)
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
		if pass {
			v.Reason = proof.OK
		}
		id, err := record.Begin(t.Context(), v)
		ok(t, err)
		if i == 0 {
			ok(t, record.Extend(t.Context(), id, v, now.Add(-time.Minute)))
		} else {
			ok(t, record.Finish(t.Context(), id, v))
		}
	}
	want := model.Standing{Session: "post", Streak: 2, Reason: "timeout", LastRun: now.Add(-6 * time.Second), LastPass: now.Add(-8 * time.Second)}
	same(t, "uncounted", standings(t, record), []model.Standing{want})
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

func TestPicturesAreBounded(t *testing.T) {
	record := withRuns(t, MaxPictures+5, 1)
	for id := range int64(MaxPictures + 2) {
		ok(t, record.AddPicture(t.Context(), id+1, []byte{byte(id)}))
	}
	if record.AddPicture(t.Context(), MaxPictures+5, make([]byte, MaxPictureBytes+1)) == nil {
		t.Error("kept something large that is no picture")
	}
	entries, err := record.List(t.Context(), Filter{}, time.Time{}, PageSize)
	ok(t, err)
	for _, entry := range entries {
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
			for step, days := range map[Step]int{Hourly: 2, Daily: 365} {
				b.Run(label+"/"+time.Duration(step).String()+"/"+name, func(b *testing.B) {
					for b.Loop() {
						_, err := record.List(b.Context(), filter, time.Time{}, 25)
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
