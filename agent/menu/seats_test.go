package menu

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

func TestSeats(t *testing.T) {
	s, now := seatsFor(block{room: 3}), noon
	for _, step := range []struct {
		why        string
		after      time.Duration
		keys, want string
	}{
		{"newcomers sit in order", 0, "abc", "abc..."},
		{"nobody moves up", 0, "cb", ".bc..."},
		{"a seat just left is passed over", time.Second, "bcd", ".bcd.."},
		{"a rested seat is used again", seatRest, "bce", "ebc..."},
		{"a new list takes no seat of the last", time.Second, "xyz", "...zxy"},
		{"equal keys get a seat each", seatRest, "xxz", "x..zx."},
	} {
		var entries []entry
		for key := range strings.SplitSeq(step.keys, "") {
			entries = append(entries, entry{key, []row{{label: key}}})
		}
		now = now.Add(step.after)
		s.assign(entries, now)
		var got strings.Builder
		for _, seat := range s {
			got.WriteString(cmp.Or(seat.row(0).label, "."))
		}
		if got.String() != step.want {
			t.Fatalf("%s: got %s, want %s", step.why, &got, step.want)
		}
	}
}
