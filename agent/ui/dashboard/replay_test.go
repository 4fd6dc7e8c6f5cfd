package dashboard

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/record/activity"
)

func TestReplayIsAroundTheStepAskedFor(t *testing.T) {
	s := &Server{Activity: &activity.Log{Path: filepath.Join(t.TempDir(), "activity.db")}}
	defer s.Activity.Close()
	start := time.Now().Add(-time.Hour).Truncate(time.Second)
	var events []activity.Event
	for n := range 300 {
		for _, session := range []string{"one", "other"} {
			events = append(events, activity.Did(start.Add(time.Duration(n)*time.Second), session, 1, "", "click", strconv.Itoa(n)))
		}
	}
	if err := s.Activity.Add(events...); err != nil {
		t.Fatal(err)
	}
	second := func(n time.Duration) string { return start.Add(n * time.Second).Format(time.RFC3339) }
	for from, want := range map[string]struct {
		label          string
		steps          int
		earlier, later bool
	}{"": {"299", reach, true, false}, second(-5): {"0", reach, false, true}, second(150): {"150", 2 * reach, true, true}, second(999): {"299", reach, true, false}} {
		got, err := s.replay(t.Context(), replayQuery{Session: "one", From: from})
		if err != nil || len(got.Steps) != want.steps || got.Earlier != want.earlier || got.Later != want.later {
			t.Fatalf("from %q: %d steps, earlier %v, later %v, %v", from, len(got.Steps), got.Earlier, got.Later, err)
		}
		current := got.Steps[got.Current]
		again, err := s.replay(t.Context(), replayQuery{Session: "one", At: current.Cursor})
		if err != nil || current.Summary != "click “"+want.label+"”" || again.Steps[again.Current].Cursor != current.Cursor {
			t.Errorf("from %q: got %+v, %v", from, current, err)
		}
	}
	for mistake, q := range map[string]replayQuery{"is not a time": {From: "noon"}, "no event's cursor": {At: "x"}} {
		if _, err := s.replay(t.Context(), q); err == nil || !strings.Contains(err.Error(), mistake) {
			t.Errorf("%+v: got %v", q, err)
		}
	}
}
