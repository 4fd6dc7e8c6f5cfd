package activity

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func newLog(t *testing.T) *Log {
	log := &Log{Path: filepath.Join(t.TempDir(), "activity.db")}
	t.Cleanup(func() { _ = log.Close() })
	return log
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
	synctest.Test(t, func(t *testing.T) {
		r := &Recorder{Log: newLog(t)}
		for _, page := range []string{"a", "a?again", "b", "a"} {
			r.Record(Visited("shop", 7, "https://x/"+page), Refusal("shop", "Page.crash", "no"))
			time.Sleep(time.Minute)
		}
		r.Record(Downloaded("shop", "/f", "", ""), Downloaded("shop", "/f", "", ""))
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

func TestAFloodIsCountedAndBuriesNothing(t *testing.T) {
	const each = 3000
	for name, event := range map[string]func(int) Event{
		"of one refusal": func(int) Event { return Refusal("shop", "Page.crash", "no") },
		"of pages":       func(i int) Event { return Visited("shop", 7, fmt.Sprint("https://x/", i)) },
		"of sites":       func(i int) Event { return Blocked("shop", 7, fmt.Sprintf("https://%d.x/", i), "no") },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &Recorder{Log: newLog(t)}
			for i := range each {
				r.Record(event(i))
				time.Sleep(10 * time.Millisecond)
			}
			time.Sleep(3 * lastWait)
			synctest.Wait()
			all, err := r.Log.List(Query{})
			total := 0
			for _, e := range all {
				total += e.Count
			}
			if err != nil || total != each || len(all) > 3*maxPerMinute {
				t.Errorf("a flood %s: %d lines count %d, %v", name, len(all), total, err)
			}
		})
	}
}

func write(path, label string) Event {
	event := Sent(time.Now(), "shop", 7, "POST", "https://x"+path+"?secret")
	event.Label, event.Status = label, 200
	return event
}

func TestEachStepIsKeptThroughAFloodOfTelemetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &Recorder{Log: newLog(t)}
		for i := range 1000 {
			r.Record(write(fmt.Sprint("/", i), "").AsTelemetry(true), write("/poll", ""))
		}
		r.Record(write("/delete", "Delete"), write("/delete", "Delete"))
		r.Flush()
		want := []string{"sent POSThttps://x/delete 0", "sent POSThttps://x/delete 0", "sent POSThttps://x/poll 1000", "sent POSThttps://x/… 1000"}
		if got := slices.Sorted(slices.Values(listed(t, r, time.Time{}))); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestFollowingCountsEachRepeatOnce(t *testing.T) {
	log := newLog(t)
	next, stop := iter.Pull2(log.Follow(t.Context(), Query{Session: "shop"}))
	defer stop()
	if events, err, _ := next(); len(events) != 0 || err != nil {
		t.Fatalf("with no file: %v, %v", events, err)
	}
	for _, count := range []int{1, 5, 2} {
		repeats := Refusal("shop", "Page.crash", "no")
		repeats.Count = count
		if err := log.Add(repeats, Refusal("other", "Page.crash", "no")); err != nil {
			t.Fatal(err)
		}
		if events, err, _ := next(); len(events) != 1 || events[0].Count != count {
			t.Fatalf("%d more: %+v, %v", count, events, err)
		}
	}
}

func TestDigest(t *testing.T) {
	lines, telemetry := Digest([]Event{
		write("/c/1/delete", "Delete"), write("/t", "").AsTelemetry(true), write("/c/2/delete", "Delete"), write("/c/2", "Save"), write("/c/3/delete", "Delete"),
	})
	var got []string
	for _, e := range lines {
		got = append(got, fmt.Sprint(e.URL, " ", e.Count))
	}
	if want := []string{"https://x/c/*/delete 2", "https://x/c/2 0", "https://x/c/3/delete 0"}; !slices.Equal(got, want) || telemetry != "beacons and telemetry (1), to x" {
		t.Errorf("got %q and %q", got, telemetry)
	}
}

func TestSummary(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.Local)
	repeated := Refusal("shop", "Page.crash", "no")
	repeated.Count, repeated.First, repeated.Time = 3, noon, noon.Add(time.Minute)
	for want, event := range map[string]Event{
		"Page.crash no (3 times since 12:00:00)": repeated,
		"“Save” POST https://x/c 200":            write("/c", "Save"),
		"click “Save” on https://x/":             Did(noon, "shop", 7, "https://x/?q", "click", "Save"),
		"a.pdf from x to /f":                     Downloaded("shop", "/f", "blob:https://x/1", "a.pdf"),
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
