package activity

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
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
	// maxChangesPerMinute takes its place for clicks and writes, of which a script's ordinary work has more.
	maxChangesPerMinute = 3000

	// While the file fails, this many events and pictures wait for it.
	maxUnwritten         = 100_000
	maxUnwrittenPictures = 100
)

// Recorder writes to a Log so that nothing that a client or a page does over and over buries the rest, and
// nothing waits for the disk.
type Recorder struct {
	Log *Log // nil keeps nothing

	mu     sync.Mutex
	runs   map[Event]*run // by lane
	minute time.Time
	spent  map[account]int // in that minute

	events      []Event // that have yet to be written
	pictures    []picture
	lastPicture int64
	due         bool // a write is about to take those

	writing sync.Mutex // keeps the writes in order
	failing bool
}

type account struct {
	session, kind   string
	step, telemetry bool
}

func (a account) budget() int {
	if a.kind == "did" || a.kind == "sent" && !a.telemetry {
		return maxChangesPerMinute
	}
	return maxPerMinute
}

// run is an event that has been written, and may happen again.
type run struct {
	unwritten Event // its repeats since, with a Count of 0 if there are none
	wait      time.Duration
	timer     *time.Timer
}

// Record stamps the events that have no time, and has each written at once unless it is a repeat.
func (r *Recorder) Record(events ...Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Sub(r.minute) >= time.Minute {
		r.minute, r.spent = now, map[account]int{}
	}
	for _, event := range events {
		event.Time = cmp.Or(event.Time, time.Now())
		switch account := (account{event.Session, event.Kind, event.isStep(), event.Telemetry}); {
		case !event.repeats():
			r.write(event)
		case account.step && r.spent[account] < account.budget():
			r.spent[account]++
			r.write(event)
		default:
			event.Count = 1
			r.write(r.count(event, account)...)
		}
	}
}

// Keep stores a JPEG, and returns the id by which events may name it.
func (r *Recorder) Keep(jpeg []byte) (id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastPicture = max(r.lastPicture+1, time.Now().UnixMicro())
	if r.Log != nil && len(r.pictures) < maxUnwrittenPictures {
		r.pictures = append(r.pictures, picture{r.lastPicture, jpeg}) // It is written with the first of them.
	}
	return r.lastPicture
}

// count takes in an event that may be a repeat, and returns what is to be written now.
func (r *Recorder) count(event Event, account account) (lines []Event) {
	event = event.coarsened(r.spent[account] / account.budget())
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

// Flush returns once all is written, with the repeats that are still being counted.
func (r *Recorder) Flush() {
	r.mu.Lock()
	for _, open := range r.runs {
		open.timer.Stop()
		r.write(open.take()...)
	}
	r.runs = nil
	r.mu.Unlock()
	_ = r.drain() // It logs a failure.
}

func (r *Recorder) write(lines ...Event) {
	if len(lines) == 0 || r.Log == nil || len(r.events) >= maxUnwritten {
		return
	}
	r.events = append(r.events, lines...)
	if !r.due {
		r.due = true
		go func() { _ = r.drain() }() // It logs a failure.
	}
}

// drain writes what is waiting. If that fails, it all waits for the next try.
func (r *Recorder) drain() error {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.Lock()
	events, pictures := r.events, r.pictures
	r.due = false
	r.mu.Unlock()
	if len(events) == 0 {
		return nil
	}
	err := r.Log.append(context.Background(), events, pictures)
	if err != nil && !r.failing {
		slog.Warn("cannot record activity, and will try again", "error", err)
	}
	r.failing = err != nil
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events, r.pictures = slices.Clone(r.events[len(events):]), slices.Clone(r.pictures[len(pictures):])
	}
	return err
}

// coarsened returns the event whole at level 0, with only the site of its address at 1, and beyond that as a bare count.
func (e Event) coarsened(level int) Event {
	switch level {
	case 0:
	case 1:
		e.URL, e.Picture = hostOnly(e.URL), 0
	default:
		return Event{Time: e.Time, Session: e.Session, Kind: e.Kind, Telemetry: e.Telemetry, Count: e.Count, Why: "more than can be listed"}
	}
	return e
}
