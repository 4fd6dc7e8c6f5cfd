package activity

import (
	"log/slog"
	"strings"
	"sync"
	"time"
)

const (
	// Repeats are counted, and written as one line after a wait that doubles for as long as they go on.
	firstWait = time.Second
	lastWait  = time.Minute

	// A session that has this many different events of one kind in a minute is recorded in less
	// detail for the rest of it: by site alone, and after as many again by kind alone.
	maxPerMinute = 300
)

// Recorder writes to a Log so that nothing that a client or a page does over and over pushes the rest out.
type Recorder struct {
	Log *Log // nil keeps nothing

	mu     sync.Mutex
	runs   map[Event]*run // by lane
	minute time.Time
	spent  map[[2]string]int // in that minute, by session and kind
}

// run is an event that has been written, and may happen again.
type run struct {
	unwritten Event // its repeats since, with a Count of 0 if there are none
	wait      time.Duration
	timer     *time.Timer
}

// Record stamps events, and writes each at once unless it is a repeat.
func (r *Recorder) Record(events ...Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Sub(r.minute) >= time.Minute {
		r.minute, r.spent = now, map[[2]string]int{}
	}
	var lines []Event
	for _, event := range events {
		if event.Time = time.Now(); event.repeats() {
			event.Count = 1
			lines = append(lines, r.count(event)...)
		} else {
			lines = append(lines, event)
		}
	}
	r.write(lines...)
}

// count takes in an event that may be a repeat, and returns what is to be written now.
func (r *Recorder) count(event Event) (lines []Event) {
	account := [2]string{event.Session, event.Kind}
	event = event.coarsened(r.spent[account] / maxPerMinute)
	lane := event.lane()
	if old := r.runs[lane]; old != nil {
		if old.unwritten.gist() == event.gist() {
			old.unwritten = event.after(old.unwritten)
			return nil
		}
		old.timer.Stop()
		lines = old.take()
	}
	r.spent[account]++
	next := &run{unwritten: event.gist(), wait: firstWait}
	next.timer = time.AfterFunc(next.wait, func() { r.settle(lane, next) })
	if r.runs == nil {
		r.runs = map[Event]*run{}
	}
	r.runs[lane] = next
	return append(lines, event)
}

// settle writes a run's repeats, or ends it if it has had none.
func (r *Recorder) settle(lane Event, due *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.runs[lane] != due:
	case due.unwritten.Count == 0:
		delete(r.runs, lane)
	default:
		r.write(due.take()...)
		due.wait = min(2*due.wait, lastWait)
		due.timer.Reset(due.wait)
	}
}

// take returns the line for the repeats that have yet to be written, if there are any.
func (r *run) take() (lines []Event) {
	if r.unwritten.Count > 0 {
		lines = append(lines, r.unwritten)
	}
	r.unwritten = r.unwritten.gist()
	return lines
}

// Flush writes the repeats that are still being counted.
func (r *Recorder) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, open := range r.runs {
		open.timer.Stop()
		r.write(open.take()...)
	}
	r.runs = nil
}

func (r *Recorder) write(lines ...Event) {
	if len(lines) == 0 || r.Log == nil {
		return
	}
	if err := r.Log.append(lines); err != nil {
		slog.Warn("cannot record activity", "error", err)
	}
}

// coarsened returns the event whole at level 0, with only the site of its address at 1, and beyond that as a bare count.
func (e Event) coarsened(level int) Event {
	if level > 1 {
		return Event{Time: e.Time, Session: e.Session, Kind: e.Kind, Count: e.Count, Why: "more than can be listed"}
	}
	if scheme, rest, ok := strings.Cut(e.URL, "://"); ok && level == 1 {
		host, _, _ := strings.Cut(rest, "/")
		e.URL = scheme + "://" + host + "/…"
	}
	return e
}
