package verdicts

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tabwarden/agent/model/proof"
)

func fixture(t *testing.T, name string) *Record {
	record := At(filepath.Join(t.TempDir(), "verdicts.db"))
	t.Cleanup(func() { ok(t, record.Close()) })
	ok(t, os.WriteFile(record.path, contents(t, "testdata/"+name), 0o600))
	return record
}

func TestVersion1FileIsUpgradedByWhoeverComesFirst(t *testing.T) {
	same(t, "as a reader finds it", list(t, fixture(t, "v1.db"), Filter{}), history())

	record := fixture(t, "v1.db")
	var crowd sync.WaitGroup
	for range 4 {
		crowd.Go(func() { same(t, "a new run", runOnce(record.path, browser{}, "").Reason, proof.OK) })
	}
	crowd.Wait()
	same(t, "the old runs", list(t, record, Filter{})[4:], history())
	days := summary(t, record, Filter{})
	ok(t, record.Upkeep(t.Context(), time.Since(march(3, 12, 0))))
	same(t, "the days, once those are dropped", summary(t, record, Filter{}), days)
	same(t, "the runs left", len(list(t, record, Filter{})), 4)
	ok(t, record.Check(t.Context()))
}

// The last release made testdata/v3.db, and counted it. It has a dropped job of "retired"; a good job of
// "poster", and one that exited 3 at a one-time link; a failure at the person's tab; and a pass in Claude
// in Chrome's.
func TestVersion3FileKeepsAllButWhatIsPrivate(t *testing.T) {
	record := fixture(t, "v3.db")
	var out strings.Builder
	ok(t, WriteJSON(&out, record.All(t.Context(), Filter{}, 0)))
	for text, kept := range map[string]bool{"481516": false, "clinic": false, "Health": false, "9f8c2e": false, "/reset/9f8c…": true, "/compose": true, `"Lent"`: true} {
		same(t, text+" is printed", strings.Contains(out.String(), text), kept)
	}
	failed := list(t, record, Filter{Failed: true})
	same(t, "the failed job", []any{len(failed), failed[1].Pass, failed[1].Reason, failed[1].Command.ExitCode}, []any{2, true, proof.OK, 3})

	before := standings(t, record)
	same(t, "a dropped session's last pass", []any{before[2].Session, before[2].LastPass.IsZero()}, []any{"retired", false})
	for _, more := range []int{0, worthCounting} {
		totals, err := record.Totals(t.Context())
		ok(t, err)
		same(t, "totals", totals, map[proof.Reason]int{proof.OK: 3 + more, proof.JobFailed: 1, proof.FrontTabNotOwned: 1})
		same(t, "standings", standings(t, record)[:3], before)
		for range worthCounting - more {
			add(t, record, proof.Verdict{Pass: true, Reason: proof.OK, Session: "zoo", Time: time.Now()})
		}
		ok(t, record.Upkeep(t.Context(), 0))
	}
}
