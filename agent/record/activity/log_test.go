package activity

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

const day = 24 * time.Hour

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestBothOlderFilesAreMovedInWholeAndOnce(t *testing.T) {
	at := func(text string) time.Time { when, _ := time.Parse(time.RFC3339, text); return when }
	want := []Event{
		{Version: 1, Time: at("2025-12-31T09:00:02.000000001Z"), Session: "shop", Kind: "cookies", Site: "example.com", Why: "set", Count: 4, First: at("2025-12-31T09:00:00Z")},
		{Version: 1, Time: at("2025-12-31T09:30:00Z"), Session: "shop", Kind: "downloaded", Path: "/tmp/a.pdf", Private: true},
		{Version: 1, Time: at("2026-01-01T12:00:00Z"), Session: "shop", Kind: "opened", Tab: 7, URL: "https://example.com/"},
		{Version: 1, Time: at("2026-01-01T12:00:00Z"), Session: "bank", Kind: "refused", Method: "Page.crash", Why: "no"},
	}
	const rotated = "activity-2025-12-31T10-00-00.000.jsonl"
	for _, older := range []string{rotated, "activity.jsonl.1"} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(at("2026-06-01T00:00:00Z")))
			log := newLog(t)
			dir := filepath.Dir(log.Path)
			restore := func() {
				must(t, os.CopyFS(dir, os.DirFS("testdata/v1")), os.Rename(filepath.Join(dir, rotated), filepath.Join(dir, older)), log.Close())
			}
			check := func(when string, want []Event, oldFiles int) {
				got, err := log.List(Query{})
				for i := range got {
					got[i].row = 0
				}
				if diff := cmp.Diff(want, got, cmp.AllowUnexported(Event{})); diff != "" || len(log.oldFiles()) != oldFiles {
					t.Errorf("%s, with %v: %v %s", when, log.oldFiles(), err, diff)
				}
			}
			restore()
			check("before any agent has run", want, 2)
			must(t, log.Prune(t.Context(), 30*day))
			check("after the move", want, 0)
			restore()
			time.Sleep(29 * day)
			must(t, log.Prune(t.Context(), 30*day))
			check("after a death before the files were deleted", want, 0)
			time.Sleep(2 * day)
			must(t, log.Prune(t.Context(), 30*day))
			check("a month after the move", []Event{}, 0)
		})
	}
}

func TestQueries(t *testing.T) {
	log, noon := newLog(t), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for i, e := range []Event{write("/", ""), Cookies("shop", "read", "x"), Cookies("shop", "set", "x"), Uploaded("bank", 7, "", "/f"), Visited("shop", 7, "https://x/")} {
		e.Time, e.Name = noon.Add(time.Duration(i/2)*time.Hour), fmt.Sprint(i)
		must(t, log.Add(e))
	}
	all, _ := log.List(Query{})
	for _, c := range []struct {
		Query
		want string
	}{
		{Query{}, "01234"},
		{Query{Session: "shop", Changes: true}, "02"},
		{Query{Changes: true}, "023"},
		{Query{Since: noon.Add(time.Hour), Until: noon.Add(2 * time.Hour)}, "23"},
		{Query{Since: noon.AddDate(-900, 0, 0), Until: noon.AddDate(900, 0, 0)}, "01234"},
		{Query{Limit: 2}, "34"},
		{Query{Limit: 2, Before: all[3].Cursor()}, "12"},
		{Query{Limit: 2, Oldest: true, After: all[0].Cursor()}, "12"},
	} {
		var got string
		events, err := log.List(c.Query)
		for _, e := range events {
			got += e.Name
		}
		if got != c.want {
			t.Errorf("%+v: got %s, %v", c.Query, got, err)
		}
	}
	if _, err := log.List(Query{After: "soon"}); !errors.Is(err, ErrBadCursor) {
		t.Errorf("a bad cursor: %v", err)
	}
	spans, err := log.Sessions(t.Context())
	if diff := cmp.Diff([]Span{{"shop", noon, noon.Add(2 * time.Hour)}, {"bank", noon.Add(time.Hour), noon.Add(time.Hour)}}, spans); diff != "" {
		t.Error(err, diff)
	}
}

func TestPicturesLastAWeekAndEventsAMonth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, event := &Recorder{Log: newLog(t)}, write("/", "Save")
		event.Picture = r.Keep([]byte("a signed-in page"))
		r.Record(event)
		r.Flush()
		for _, c := range []struct {
			wait    time.Duration
			events  int
			picture bool
		}{{6 * day, 1, true}, {2 * day, 1, false}, {21 * day, 1, false}, {2 * day, 0, false}} {
			time.Sleep(c.wait)
			jpeg, err := r.Log.Picture(t.Context(), event.Picture)
			must(t, err, r.Log.Prune(t.Context(), 30*day), r.Log.Close())
			file, _ := os.ReadFile(r.Log.Path)
			events, _ := r.Log.List(Query{})
			named := slices.ContainsFunc(events, func(e Event) bool { return e.Picture != 0 })
			if len(events) != c.events || named != c.picture || (jpeg != nil) != c.picture || strings.Contains(string(file), "signed-in") != c.picture {
				t.Errorf("%+v: got %+v and %q", c, events, jpeg)
			}
		}
		if info, err := os.Stat(r.Log.Path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the file: %v, %v", info, err)
		}
	})
}

func TestTheOldestPicturesMakeRoom(t *testing.T) {
	log, now := newLog(t), time.Now().UnixMicro()
	must(t, log.write(t.Context(), func(tx *sql.Tx) error {
		return insertPictures(t.Context(), tx, []picture{{now, []byte("aaaa")}, {now + 1, []byte("bbbb")}, {now + 2, []byte("cccc")}}, 8)
	}))
	for i, want := range []string{"", "bbbb", "cccc"} {
		if got, err := log.Picture(t.Context(), now+int64(i)); string(got) != want {
			t.Errorf("picture %d: %q, %v", i, got, err)
		}
	}
}

func TestADamagedFileIsAProblemAndItsRepairLosesNoNewEvent(t *testing.T) {
	r := &Recorder{Log: newLog(t)}
	checkup := &Checkup{Log: r.Log}
	must(t, os.WriteFile(r.Log.Path, []byte(strings.Repeat("junk", 1000)), 0o600))
	r.Record(write("/", "Save"))
	r.Flush()
	if problems, _ := checkup.Examine(t.Context()); len(problems) != 1 || problems[0].Code != "file_corrupt" {
		t.Fatalf("got %+v", problems)
	}
	_, err := checkup.Repair(t.Context(), "")
	r.Flush()
	aside, _ := filepath.Glob(r.Log.Path + ".damaged-*")
	if got := listed(t, r, time.Time{}); err != nil || len(got) != 1 || len(aside) == 0 || len(checkup.Problems()) > 0 {
		t.Errorf("got %q, %v, %v, %v", got, aside, checkup.Problems(), err)
	}
}

func TestANewerFileIsLeftAlone(t *testing.T) {
	log := newLog(t)
	must(t, log.write(t.Context(), func(tx *sql.Tx) error { _, err := tx.Exec("PRAGMA user_version = 2"); return err }), log.Close())
	_, reading := log.List(Query{})
	for _, err := range []error{reading, log.Add(write("/", ""))} {
		if err == nil || !strings.Contains(err.Error(), "upgrade tabwarden") {
			t.Errorf("got %v", err)
		}
	}
}
