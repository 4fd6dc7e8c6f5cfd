package activity

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func newRecorder(t *testing.T) *Recorder {
	r := &Recorder{Log: &Log{Path: filepath.Join(t.TempDir(), "activity.jsonl")}}
	// The first write starts a goroutine that never ends, so it must be outside the bubble of a test.
	if err := r.Log.Add(Downloaded("other", "/first")); err != nil {
		t.Fatal(err)
	}
	return r
}

// listed gives the shop's record as kind, subject and count.
func listed(t *testing.T, r *Recorder, since time.Time) (lines []string) {
	events, err := r.Log.List(Query{Session: "shop", Since: since})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		lines = append(lines, fmt.Sprint(e.Kind, " ", e.Method, e.URL, e.Path, " ", e.Count))
	}
	return lines
}

func TestRepeatsAreOneLineAndTheWayThroughASiteIsKept(t *testing.T) {
	r := newRecorder(t)
	synctest.Test(t, func(t *testing.T) {
		for _, page := range []string{"a", "a?again", "b", "a"} {
			r.Record(Visited("shop", 7, "https://x/"+page), Refusal("shop", "Page.crash", "no"))
			time.Sleep(time.Minute)
		}
		r.Record(Downloaded("shop", "/f"), Downloaded("shop", "/f"))
		time.Sleep(2 * time.Hour)
		later := time.Now()
		r.Record(Refusal("shop", "Page.crash", "no"), Refusal("shop", "Page.crash", "no"))
		r.Flush()
		want := []string{
			"visited https://x/a 2", "visited https://x/b 1", "visited https://x/a 1", "refused Page.crash 4",
			"downloaded /f 0", "downloaded /f 0", "refused Page.crash 2",
		}
		if got := listed(t, r, time.Time{}); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		if got := listed(t, r, later); !slices.Equal(got, want[6:]) {
			t.Errorf("since the last: %q", got)
		}
	})
}

func TestAFloodIsCountedAndPushesNothingOut(t *testing.T) {
	const each = 30_000
	for name, event := range map[string]func(int) Event{
		"of one refusal": func(int) Event { return Refusal("shop", "Page.crash", "no") },
		"of pages":       func(i int) Event { return Visited("shop", 7, fmt.Sprint("https://x/", i)) },
		"of sites":       func(i int) Event { return Blocked("shop", 7, fmt.Sprintf("https://%d.x/", i), "no") },
	} {
		r := newRecorder(t)
		synctest.Test(t, func(t *testing.T) {
			for i := range each {
				r.Record(event(i))
				time.Sleep(3 * time.Millisecond)
			}
			time.Sleep(3 * lastWait)
			synctest.Wait()
			all, err := r.Log.List(Query{})
			total := 0
			for _, e := range all {
				total += e.Count
			}
			text, _ := os.ReadFile(r.Log.Path)
			if lines := strings.Count(string(text), "\n"); err != nil || total != each || lines > 5*maxPerMinute || !strings.Contains(string(text), "/first") {
				t.Errorf("a flood %s: %d lines count %d, %v", name, lines, total, err)
			}
		})
	}
}

func TestLinesWithNoCountStayWhole(t *testing.T) {
	r := newRecorder(t)
	if err := r.Log.Add(Refusal("shop", "Page.crash", "no"), Refusal("shop", "Page.crash", "no")); err != nil {
		t.Fatal(err)
	}
	if got := listed(t, r, time.Time{}); len(got) != 2 {
		t.Errorf("got %q", got)
	}
}

func TestFollowingMissesNothingWhenTheFileIsReplaced(t *testing.T) {
	log := &Log{Path: filepath.Join(t.TempDir(), "activity.jsonl")}
	next, stop := iter.Pull2(log.Follow(t.Context(), Query{Session: "shop"}))
	defer stop()
	if events, err, _ := next(); len(events) != 0 || err != nil {
		t.Fatalf("with no file: %v, %v", events, err)
	}
	for round := range 3 { // Together they are more than one file holds.
		batch := slices.Repeat([]Event{Refusal("shop", fmt.Sprint(round), strings.Repeat("x", 300))}, 1200)
		if err := log.Add(append(batch, Downloaded("other", "/f"))...); err != nil {
			t.Fatal(err)
		}
		if events, err, _ := next(); len(events) != len(batch) || events[0].Method != fmt.Sprint(round) {
			t.Fatalf("round %d: %d events, %v", round, len(events), err)
		}
	}
}

func TestSummary(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.Local)
	repeated := Refusal("shop", "Page.crash", "no")
	repeated.Count, repeated.First, repeated.Time = 3, noon, noon.Add(time.Minute)
	for want, event := range map[string]Event{
		"Page.crash no (3 times since 12:00:00)": repeated,
		"read: a, b":                             Cookies("shop", "read", "b", "a", "b"),
		"read: a, b, c, d and 3 more":            Cookies("shop", "read", strings.Fields("a b c d e f g")...),
		"/f to https://x/":                       Uploaded("shop", 7, "https://ann:pw@x/?q", "/f"),
		"https://x/ x is closed":                 Blocked("shop", 7, "https://x/#q", "x is closed"),
	} {
		if got := event.Summary(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
