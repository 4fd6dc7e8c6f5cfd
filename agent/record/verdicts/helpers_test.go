package verdicts

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func TestMain(m *testing.M) {
	// A zone whose days do not start on the hour.
	time.Local = time.FixedZone("Kathmandu", (5*60+45)*60)
	localtime = ""
	if role := os.Getenv(roleVariable); role != "" {
		play(role, os.Args[1])
		return
	}
	os.Exit(m.Run())
}

// browser passes the check. If onLook is set, it runs first.
type browser struct {
	gate0.Lease
	onLook func()
}

func (b browser) Look(context.Context) (gate0.Facts, error) {
	if b.onLook != nil {
		b.onLook()
	}
	tab := model.Tab{ID: 1, Window: 1, Active: true, Title: "Inbox", URL: "https://mail.test/", Group: model.Group{Title: "Claude"}}
	return gate0.Facts{AnsweringPID: 7, LockPID: 7, MachineID: "m", PinnedMachineID: "m", Strip: model.Strip{Tabs: []model.Tab{tab}, FocusedWindow: 1}}, nil
}

func (browser) End(context.Context, bool) error { return nil }

// runOnce does what one `tabwarden gate0` does to the record.
func runOnce(path string, b browser, phase string) proof.Verdict {
	record := At(path)
	defer record.Close()
	return gate0.Run(context.Background(), b, record, gate0.Request{Phase: phase, Timeout: time.Minute})
}

func newRecord(t testing.TB) *Record {
	record := At(filepath.Join(t.TempDir(), "odd ?#% name", "verdicts.db"))
	t.Cleanup(func() { ok(t, record.Close()) })
	return record
}

func march(day, hour, minute int) time.Time {
	return time.Date(2026, time.March, day, hour, minute, 0, 0, time.Local)
}

// history is four runs on either side of a midnight, newest first. testdata/v1.db holds them, with the
// title and address of the diary.
func history() []proof.Verdict {
	diary := &proof.Tab{ID: 3, Window: 1, Position: 1}
	inbox := &proof.Tab{ID: 8, Window: 2, Position: 5, Title: "Inbox", URL: "https://mail.test/", Group: "Claude · mail"}
	return []proof.Verdict{
		{
			Pass: true, Reason: proof.OK, Message: "activated", Time: march(2, 9, 30), Host: "mac", Session: "mail", Phase: "send", DurationMS: 41,
			Recovered: true, Tab: inbox, Attempts: []proof.Attempt{{Reason: proof.FrontTabNotOwned, Tab: diary}, {Activated: 8, Reason: proof.OK, Tab: inbox}},
		},
		{Reason: proof.Timeout, Message: "late", Time: march(2, 0, 0), Host: "mac", Phase: "send", DurationMS: 5000, Attempts: []proof.Attempt{{Reason: proof.Timeout}}},
		{Reason: proof.BadConfig, Message: "line 3", Time: march(1, 23, 59), Host: "mac", Attempts: []proof.Attempt{}},
		{Pass: true, Reason: proof.OK, Message: "in front", Time: march(1, 8, 0), Host: "mac", DurationMS: 3, Tab: inbox, Attempts: []proof.Attempt{{Reason: proof.OK, Tab: inbox}}},
	}
}

func withHistory(t testing.TB) *Record {
	record, runs := newRecord(t), history()
	slices.Reverse(runs)
	add(t, record, runs...)
	return record
}

func list(t testing.TB, record *Record, filter Filter) []proof.Verdict {
	t.Helper()
	all := []proof.Verdict{}
	for page, err := range record.All(t.Context(), filter, 0) {
		ok(t, err)
		all = append(all, page...)
	}
	return all
}

func add(t testing.TB, record *Record, runs ...proof.Verdict) {
	t.Helper()
	for _, v := range runs {
		id, err := record.Begin(t.Context(), proof.Verdict{Reason: proof.Interrupted, Time: v.Time})
		ok(t, err)
		ok(t, record.Finish(t.Context(), id, v))
	}
}

// execute changes a file behind the record's back.
func execute(t testing.TB, record *Record, statement string, args ...any) {
	t.Helper()
	ok(t, record.use(t.Context(), func(db *sql.DB) error {
		_, err := db.ExecContext(t.Context(), statement, args...)
		return err
	}))
	ok(t, record.Close())
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
