package menu

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSeats(t *testing.T) {
	s, now := seatsFor(block{room: 3}), noon
	for _, step := range []struct {
		why        string
		after      time.Duration
		keys, want string
	}{
		{"newcomers spread out in order", 0, "bdf", "..b..d.f."},
		{"nobody moves up", 0, "df", ".....d.f."},
		{"a seat just left is passed over", time.Second, "cdf", "...c.d.f."},
		{"a newcomer sits between its neighbours", 0, "def", ".....def."},
		{"others make way where there is no gap", seatRest, "dDe", "dDe......"},
		{"a new list takes no seat of the last", time.Second, "xyz", "...xy...z"},
		{"equal keys get a seat each", seatRest, "xxz", "...x..x.z"},
	} {
		now = now.Add(step.after)
		if got := seatAll(s, step.keys, now); got != step.want {
			t.Fatalf("%s: got %s, want %s", step.why, got, step.want)
		}
	}
}

func TestNoSeatChangesHandsAndTheOrderAlwaysReturns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now, last := seatsFor(block{room: 4}), noon, strings.Repeat(".", 12)
		for range 20 {
			keys := rapid.SliceOfNDistinct(rapid.ByteRange('a', 'k'), 0, 4, rapid.ID).Draw(t, "keys")
			slices.Sort(keys)
			rest := rapid.SampledFrom([]time.Duration{0, time.Second, seatRest}).Draw(t, "rest")
			now = now.Add(rest)
			got := seatAll(s, string(keys), now)
			shown := []byte(strings.ReplaceAll(got, ".", ""))
			if rest < seatRest {
				slices.Sort(shown)
			}
			if !slices.Equal(shown, keys) {
				t.Fatalf("%s are seated as %s", keys, got)
			}
			for i := range got {
				if got[i] != last[i] && got[i] != '.' && last[i] != '.' {
					t.Fatalf("%s became %s", last, got)
				}
			}
			last = got
		}
	})
}

// seatAll seats an entry for each letter, and draws the seats with a dot for each empty one.
func seatAll(s seats, keys string, now time.Time) string {
	var entries []entry
	for _, key := range keys {
		entries = append(entries, entry{string(key), []row{{label: string(key)}}})
	}
	s.assign(entries, now)
	var drawing strings.Builder
	for _, seat := range s {
		drawing.WriteString(cmp.Or(seat.row(0).label, "."))
	}
	return drawing.String()
}
