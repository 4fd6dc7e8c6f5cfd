package menu

import (
	"slices"
	"time"
)

// seatRest is how long a seat stays empty if there is any choice, so that a click that was on its
// way finds nothing there.
const seatRest = 10 * time.Second

// seats puts the entries of a block on its menu items, in their order. A seat never passes straight
// from one entry to another, or an open submenu's Close its tabs would silently change its session.
type seats []seat

type seat struct {
	entry *entry // nil if the seat is empty
	left  time.Time
}

func (s seat) holds(e entry) bool        { return s.entry != nil && s.entry.key == e.key }
func (s seat) rested(now time.Time) bool { return s.entry == nil && now.Sub(s.left) >= seatRest }

// seatsFor has spares, so that a newcomer can sit between two others, and even a wholly new list
// takes no seat from the one before it.
func seatsFor(b block) seats {
	if b.room <= 1 {
		return make(seats, b.room)
	}
	return make(seats, 3*b.room)
}

// assign seats the entries. After a burst of changes they may be out of order until seats have rested.
func (s seats) assign(entries []entry, now time.Time) {
	plan := s.inOrder(entries, now, seats.nearest)
	if plan == nil {
		plan = s.inOrder(entries, now, seats.first)
	}
	if plan == nil {
		plan = s.inAnyOrder(entries)
	}
	for i := range s {
		if at := slices.Index(plan, i); at >= 0 {
			s[i].entry = &entries[at]
		} else if s[i].entry != nil {
			s[i] = seat{left: now}
		}
	}
}

// inOrder returns a seat for each entry, or nil. pick chooses one for the first of those left, or -1.
func (s seats) inOrder(entries []entry, now time.Time, pick func(seats, []entry, time.Time) int) (plan []int) {
	next := 0
	for i := range entries {
		at := pick(s[next:], entries[i:], now)
		if at < 0 {
			return nil
		}
		plan = append(plan, next+at)
		next += at + 1
	}
	return plan
}

// nearest leaves an entry where it is. Newcomers spread out over the gap before the next that is seated.
func (s seats) nearest(entries []entry, now time.Time) int {
	newcomers, end := len(entries), len(s)
	for i, e := range entries {
		if at := slices.IndexFunc(s, func(seat seat) bool { return seat.holds(e) }); at >= 0 {
			newcomers, end = i, at
			break
		}
	}
	if newcomers == 0 {
		return end
	}
	var gap []int
	for i := range end {
		if s[i].rested(now) {
			gap = append(gap, i)
		}
	}
	if len(gap) == 0 {
		return s.first(entries, now)
	}
	return gap[len(gap)/(newcomers+1)]
}

// first moves an entry as far up as it can go.
func (s seats) first(entries []entry, now time.Time) int {
	return slices.IndexFunc(s, func(seat seat) bool { return seat.holds(entries[0]) || seat.rested(now) })
}

// inAnyOrder leaves each entry where it is, and gives newcomers the seats that have been empty longest.
func (s seats) inAnyOrder(entries []entry) (plan []int) {
	for _, e := range entries {
		best := -1
		for i, seat := range s {
			if slices.Contains(plan, i) {
				continue
			}
			if seat.holds(e) {
				best = i
				break
			}
			if seat.entry == nil && (best < 0 || seat.left.Before(s[best].left)) {
				best = i
			}
		}
		plan = append(plan, best)
	}
	return plan
}

func (s seat) row(i int) row {
	if s.entry == nil || i >= len(s.entry.rows) {
		return row{}
	}
	return s.entry.rows[i]
}
