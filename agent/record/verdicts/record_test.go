package verdicts

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"tabwarden/agent/model/proof"
)

func TestList(t *testing.T) {
	record, all := withHistory(t), history()
	for name, c := range map[string]struct {
		filter Filter
		want   []proof.Verdict
	}{
		"all":      {Filter{}, all},
		"since":    {Filter{Since: march(2, 0, 0)}, all[:2]},
		"failed":   {Filter{Failed: true}, all[1:3]},
		"phase":    {Filter{Phase: "send"}, all[:2]},
		"together": {Filter{Since: march(1, 0, 0), Failed: true, Phase: "send"}, all[1:2]},
		"none":     {Filter{Phase: "' OR 1 --"}, []proof.Verdict{}},
	} {
		same(t, name, list(t, record, c.filter), c.want)
	}
}

func TestSummaryAndTodayCountLocalDays(t *testing.T) {
	record := withHistory(t)
	days, err := record.Summary(t.Context(), Filter{}, Now())
	ok(t, err)
	same(t, "days", days, []Day{
		{"2026-03-02", Counts{Recovered: 1, Failed: 1, Failures: map[proof.Reason]int{proof.Timeout: 1}}},
		{"2026-03-01", Counts{Clean: 1, Failed: 1, Failures: map[proof.Reason]int{proof.BadConfig: 1}}},
	})
	for day, want := range map[int]int{1: 1, 2: 1, 3: 0} {
		tally, err := record.Today(t.Context(), march(day, 12, 0))
		ok(t, err)
		tally.Standings = nil
		same(t, "tally", tally, Tally{Last: &history()[0], Passes: want, Failures: want})
	}
}

func TestAbsentFileIsAnEmptyRecord(t *testing.T) {
	record := newRecord(t)
	same(t, "list", list(t, record, Filter{}), []proof.Verdict{})
	days, err := record.Summary(t.Context(), Filter{}, Now())
	ok(t, err)
	same(t, "days", days, []Day{})
	tally, err := record.Today(t.Context(), time.Now())
	ok(t, err)
	same(t, "tally", tally, Tally{})
	ok(t, record.Check(t.Context()))
	if _, err := os.Stat(record.path); !os.IsNotExist(err) {
		t.Errorf("reading made the file: %v", err)
	}
}

func TestFilesArePrivate(t *testing.T) {
	record := withHistory(t)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		file, err := os.Stat(record.path + suffix)
		ok(t, err)
		same(t, "mode of "+file.Name(), file.Mode(), 0o600)
	}
}

func TestPathThatCannotBeOpenedFailsTheRun(t *testing.T) {
	folder := t.TempDir()
	if v := runOnce(folder, browser{}, ""); v.Reason != proof.RecordFailed || !strings.Contains(v.Message, folder) {
		t.Errorf("got %q", v)
	}
}

func TestLockedRecordFailsWhenTimeIsUp(t *testing.T) {
	holder := withHistory(t)
	tx, err := holder.db.BeginTx(t.Context(), nil)
	ok(t, err)
	record := At(holder.path)
	defer record.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := record.Begin(ctx, history()[0]); err == nil {
		t.Error("wrote through another's lock")
	}
	ok(t, tx.Rollback())
	_, err = record.Begin(t.Context(), history()[0])
	ok(t, err)
}

func TestLogWithNoRunInItIsPassedOver(t *testing.T) {
	record := withHistory(t)
	log, err := os.ReadFile(record.path + "-wal")
	ok(t, err)
	ok(t, record.Close())
	for name, content := range map[string][]byte{
		"half a header":  log[:logHeaderSize/2],
		"a header alone": log[:logHeaderSize],
		"half a page":    log[:pageSize/2],
		"junk":           []byte(strings.Repeat("junk", pageSize)),
	} {
		ok(t, os.WriteFile(record.path+"-wal", content, 0o600))
		same(t, "runs beside "+name, len(list(t, record, Filter{})), len(history()))
	}
}

// The agent does both when the menu runs Gate 0.
func TestOneProcessReadsAndWritesAtOnce(t *testing.T) {
	record := newRecord(t)
	writing, done := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for writing.Err() == nil {
				if _, err := record.Today(t.Context(), time.Now()); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 50 {
		if v := runOnce(record.path, browser{}, ""); !v.Pass {
			t.Error(v)
		}
	}
	done()
	readers.Wait()
	same(t, "runs", len(list(t, record, Filter{})), 50)
}

func TestRunPastItsDeadlineIsInterruptedEvenIfItsPidLives(t *testing.T) {
	record := newRecord(t)
	_, err := record.Begin(t.Context(), proof.Verdict{Reason: proof.Interrupted, Time: time.Now()})
	ok(t, err)
	execute(t, record, "UPDATE verdicts SET running_until = time")
	same(t, "runs", len(list(t, record, Filter{Failed: true})), 1)
}

func TestWaitsAndCommandsAreKept(t *testing.T) {
	record, runs := newRecord(t), history()
	runs[0].WaitedMS, runs[0].Command = 250, &proof.Command{ExitCode: 3, DurationMS: 9, Stderr: "no such post"}
	runs[0].Profile, runs[0].Opened = "work", "https://mail.test/"
	runs[1].Command = &proof.Command{ExitCode: 137, DurationMS: 4000, Stopped: true}
	runs[2].Background = true
	add(t, record, runs...)
	same(t, "verdicts", list(t, record, Filter{}), runs)
	same(t, "one session's", list(t, record, Filter{Session: "mail"}), runs[:1])
	same(t, "failures", list(t, record, Filter{Failed: true}), runs[:3])
	same(t, "the day", summary(t, record, Filter{})[0].Counts, Counts{Failed: 2, Failures: map[proof.Reason]int{proof.JobFailed: 1, proof.Timeout: 1}})
}

func TestExtendedRunIsHiddenUntilItsNewDeadline(t *testing.T) {
	record, v := newRecord(t), history()[1]
	id, err := record.Begin(t.Context(), v)
	ok(t, err)
	ok(t, record.Extend(t.Context(), id, v, time.Now().Add(-time.Minute)))
	same(t, "past it", list(t, record, Filter{}), []proof.Verdict{v})
	ok(t, record.Extend(t.Context(), id, v, time.Now().Add(time.Hour)))
	same(t, "before it", list(t, record, Filter{}), []proof.Verdict{})
}

func TestStreakCountsFailuresSinceTheLastPass(t *testing.T) {
	record := newRecord(t)
	for i, c := range []struct {
		pass   bool
		streak int
	}{{false, 1}, {false, 2}, {true, 0}, {false, 1}} {
		v := proof.Verdict{Pass: c.pass, Time: march(1+i, 8, 0)}
		id, err := record.Begin(t.Context(), v)
		ok(t, err)
		ok(t, record.Finish(t.Context(), id, v))
		tally, err := record.Today(t.Context(), v.Time)
		ok(t, err)
		same(t, "streak", tally.Streak, c.streak)
	}
}
