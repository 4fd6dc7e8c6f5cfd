package menu

import (
	"slices"
	"time"
)

// seatRest is how long a seat stays empty if there is any choice, so that a click that was on its
// way finds nothing there.
const seatRest = 10 * time.Second

// seats keeps each entry of a block on the same menu items for as long as it is shown. If entries
// moved up to fill a gap, an open submenu's Close its tabs would silently change its session.
type seats []seat

type seat struct {
	entry *entry // nil if the seat is empty
	left  time.Time
}

// seatsFor has spares, so that even a wholly new list takes no seat from the one before it.
func seatsFor(b block) seats {
	if b.room <= 1 {
		return make(seats, b.room)
	}
	return make(seats, 2*b.room)
}

func (s seats) assign(entries []entry, now time.Time) {
	waiting := slices.Clone(entries)
	for i := range s {
		if s[i].entry == nil {
			continue
		}
		at := slices.IndexFunc(waiting, func(e entry) bool { return e.key == s[i].entry.key })
		if at < 0 {
			s[i] = seat{left: now}
			continue
		}
		s[i].entry = new(waiting[at])
		waiting = slices.Delete(waiting, at, at+1)
	}
	for _, newcomer := range waiting {
		s.vacant(now).entry = &newcomer
	}
}

// vacant returns the first rested seat, or failing that the one that has been empty longest.
func (s seats) vacant(now time.Time) (best *seat) {
	for i := range s {
		switch {
		case s[i].entry != nil:
		case now.Sub(s[i].left) >= seatRest:
			return &s[i]
		case best == nil || s[i].left.Before(best.left):
			best = &s[i]
		}
	}
	return best
}

func (s seat) row(i int) row {
	if s.entry == nil || i >= len(s.entry.rows) {
		return row{}
	}
	return s.entry.rows[i]
}
