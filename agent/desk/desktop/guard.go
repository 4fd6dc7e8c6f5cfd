package desktop

import (
	"context"
	"log/slog"
	"time"
)

const (
	calmPace  = 40 * time.Millisecond // between looks
	alertPace = 2 * time.Millisecond  // between looks while a theft is expected

	hindsight  = 80 * time.Millisecond   // how long after a theft Expect may come
	foresight  = 1500 * time.Millisecond // and how long before it
	steerReach = 300 * time.Millisecond  // how long after a click or Alt+Tab a switch is the person's
	askAgain   = 100 * time.Millisecond  // when the keyboard has not come back
	maxGives   = 3                       // for one Expect, so that a person who insists wins
)

// Guard gives the keyboard back when one process takes it.
type Guard struct{ expected chan struct{} }

// Guard follows the keyboard until ctx ends. It leaves every switch alone until Expect is called.
// It looks 25 times a second, so keep it only while a theft is possible.
func (d *Desktop) Guard(ctx context.Context, pid int) *Guard {
	return d.guard(ctx, &trail{thief: pid})
}

// GuardStart is Guard for a process that is starting, and may take the keyboard at any moment and many times.
func (d *Desktop) GuardStart(ctx context.Context, pid int) {
	d.guard(ctx, &trail{thief: pid, starting: true})
}

func (d *Desktop) guard(ctx context.Context, t *trail) *Guard {
	g := &Guard{expected: make(chan struct{}, 1)}
	if d != nil {
		d.look(t)
		go d.follow(ctx, t, g.expected)
	}
	return g
}

// Expect says that the process is about to take the keyboard unasked, or has just done so.
func (g *Guard) Expect() {
	select {
	case g.expected <- struct{}{}:
	default:
	}
}

func (d *Desktop) follow(ctx context.Context, t *trail, expected <-chan struct{}) {
	for {
		pace := calmPace
		if t.alert(time.Now()) {
			pace = alertPace
		}
		select {
		case <-ctx.Done():
			return
		case <-expected:
			t.expect(time.Now())
		case <-time.After(pace):
		}
		d.look(t)
	}
}

func (d *Desktop) look(t *trail) {
	focus, err := d.system.focus()
	if err != nil {
		slog.Debug("cannot tell what has the keyboard", "error", err) // A window may have just closed.
		return
	}
	if owner, stolen := t.see(time.Now(), focus, d.system.steering()); stolen {
		if err := d.system.give(owner); err != nil {
			slog.Warn("cannot give the keyboard back", "error", err)
		}
	}
}

// trail is where the keyboard has been, and decides which of its moves were thefts.
type trail struct {
	thief    int
	starting bool // each theft is expected, and each is undone

	current Focus
	victim  Focus // what the thief took the keyboard from, for as long as it keeps it
	taken   time.Time

	steered  time.Time
	expected time.Time
	given    time.Time
	gives    int
}

func (t *trail) expect(now time.Time) { t.expected, t.gives = now, 0 }

func (t *trail) alert(now time.Time) bool { return t.starting || now.Sub(t.expected) < foresight }

// see takes one look, and says where the keyboard must go back to, if anywhere.
func (t *trail) see(now time.Time, focus Focus, steering bool) (owner Focus, stolen bool) {
	if steering {
		t.steered = now
	}
	if focus != (Focus{}) && focus != t.current { // Between two windows, nothing has the keyboard.
		t.move(now, focus)
	}
	if !t.blamed(now) || t.gives == maxGives && !t.starting || now.Sub(t.given) < askAgain {
		return Focus{}, false
	}
	t.given = now
	t.gives++
	return t.victim, true
}

func (t *trail) move(now time.Time, to Focus) {
	switch {
	case to.PID != t.thief || now.Sub(t.steered) < steerReach:
		t.victim = Focus{}
	case !t.blamed(now):
		t.victim, t.taken = t.current, now
	case to == t.victim: // It is back, in another of the thief's own windows.
		t.victim = Focus{}
	}
	t.current, t.given = to, time.Time{}
}

// blamed says whether the keyboard is where an expected theft put it.
func (t *trail) blamed(now time.Time) bool {
	return t.victim != Focus{} && t.alert(now) && t.expected.Sub(t.taken) < hindsight
}
