package verdicts

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model/proof"
)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	return data
}

func TestDamagedFileIsMovedAside(t *testing.T) {
	overwrite := func(change func([]byte) []byte) func(*testing.T, *Record) {
		return func(t *testing.T, r *Record) { ok(t, os.WriteFile(r.path, change(contents(t, r.path)), 0o600)) }
	}
	alter := func(statement string) func(*testing.T, *Record) {
		return func(t *testing.T, r *Record) { execute(t, r, statement) }
	}
	for name, damage := range map[string]func(*testing.T, *Record){
		"no database":      overwrite(func([]byte) []byte { return bytes.Repeat([]byte("junk"), 999) }),
		"cut short":        overwrite(func(data []byte) []byte { return data[:len(data)/2] }),
		"a wiped page":     overwrite(func(data []byte) []byte { clear(data[4096:8192]); return data }),
		"no table":         alter("DROP TABLE verdicts"),
		"a bad row":        alter("UPDATE verdicts SET attempts = '{'"),
		"another database": alter("PRAGMA user_version = 0"),
	} {
		t.Run(name, func(t *testing.T) {
			record := withHistory(t)
			ok(t, record.Check(t.Context()))
			ok(t, record.Close())
			damage(t, record)
			damaged := contents(t, record.path)
			if err := record.Check(t.Context()); !errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNewer) {
				t.Fatalf("Check gave %v", err)
			}
			moved, err := record.MoveAside()
			ok(t, err)
			same(t, "the moved file is intact", bytes.Equal(contents(t, moved), damaged), true)
			same(t, "the next run", runOnce(record.path, browser{}, "").Reason, proof.OK)
			same(t, "runs", len(list(t, record, Filter{})), 1)
		})
	}
}

func TestNewerFileIsRefusedAndUntouched(t *testing.T) {
	record := withHistory(t)
	execute(t, record, "PRAGMA journal_mode = DELETE; PRAGMA user_version = 99")
	before := contents(t, record.path)
	_, listErr := record.List(t.Context(), Filter{}, time.Time{}, 1)
	_, moveErr := record.MoveAside()
	for _, err := range []error{record.Check(t.Context()), listErr, moveErr} {
		if !errors.Is(err, ErrNewer) || errors.Is(err, ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	}
	same(t, "a run", runOnce(record.path, browser{}, "").Reason, proof.RecordFailed)
	ok(t, record.Close())
	same(t, "the file is untouched", bytes.Equal(contents(t, record.path), before), true)
}

func TestMoveAsideTakesTheLogAndOverwritesNothing(t *testing.T) {
	record := withHistory(t) // still open, so its rows are only in the log
	first, err := record.MoveAside()
	ok(t, err)
	runOnce(record.path, browser{}, "")
	second, err := record.MoveAside()
	ok(t, err)
	for path, want := range map[string]int{first: 4, second: 1, record.path: 0} {
		same(t, "runs in "+path, len(list(t, At(path), Filter{})), want)
	}
}

func TestOpenRecordFollowsAMove(t *testing.T) {
	agent := withHistory(t)
	unfinished := proof.Verdict{Time: march(3, 0, 0)}
	id, err := agent.Begin(t.Context(), unfinished)
	ok(t, err)
	_, err = At(agent.path).MoveAside()
	ok(t, err)

	other := At(agent.path)
	defer other.Close()
	for range id {
		gate0.Run(t.Context(), browser{}, other, gate0.Request{Timeout: time.Minute})
	}
	if err := agent.Finish(t.Context(), id, unfinished); !errors.Is(err, errGone) {
		t.Errorf("finishing a run of the old file gave %v", err)
	}
	same(t, "runs", len(list(t, agent, Filter{})), int(id))
	same(t, "failures", len(list(t, agent, Filter{Failed: true})), 0)
}
