package alerts

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"syscall"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/chrome/profile"
)

// What waits for one destination is bounded by these.
const (
	maxQueued = 200
	maxAge    = 3 * 24 * time.Hour
)

// contents is alerts.json. One write both notes an alert as told and queues it.
type contents struct {
	Version int               `json:"version"`
	Running bool              `json:"running"` // still true in the file of an agent that died
	Memory  memory            `json:"memory"`
	Queues  map[string]*queue `json:"queues"` // by destination
}

type queue struct {
	Alerts []Alert `json:"alerts"` // oldest first
	Missed int     `json:"missed"` // given up on since the last delivery
}

// trim gives up on the alerts that are too many or too old.
func (q *queue) trim(now time.Time) {
	before := len(q.Alerts)
	q.Alerts = slices.DeleteFunc(q.Alerts[max(0, before-maxQueued):], func(a Alert) bool { return now.Sub(a.Time) > maxAge })
	q.Missed += before - len(q.Alerts)
}

// A ledger is the contents, which it keeps in memory even if they cannot be saved.
type ledger struct {
	path   string
	report func(error) // gets the outcome of each try to save

	mu         sync.Mutex
	contents   contents
	unreadable error // the file is then left alone
	unsaved    bool
}

func openLedger(path string, report func(error)) *ledger {
	l := &ledger{path: path, report: report}
	l.unreadable = config.ReadJSON(path, &l.contents)
	if errors.Is(l.unreadable, config.ErrCorrupt) {
		var aside string
		aside, l.unreadable = profile.MoveAside(path)
		slog.Warn("the file of alerts was corrupt, so some may be lost or repeated", "moved_to", aside)
		l.contents = contents{}
	} else if l.unreadable != nil {
		l.contents = contents{}
	}
	l.contents.Version = 1
	return l
}

// edit saves the contents if change says that it has changed them.
func (l *ledger) edit(change func(*contents) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !change(&l.contents) && !l.unsaved {
		return
	}
	err := l.unreadable
	if err == nil {
		err = config.WriteJSON(l.path, l.contents)
		l.unsaved = err != nil
		if errno, ok := errors.AsType[syscall.Errno](err); ok { // The rest names a new temporary file each time.
			err = fmt.Errorf("%s: %w", l.path, errno)
		}
	}
	l.report(err)
}

// next is the oldest alert that waits for a destination.
func (l *ledger) next(name string) (alert Alert, waiting bool) {
	l.edit(func(c *contents) bool {
		q := c.Queues[name]
		q.trim(time.Now())
		waiting = len(q.Alerts) > 0
		if waiting {
			alert = q.Alerts[0]
			alert.Missed = q.Missed
		}
		return false
	})
	return alert, waiting
}

// settle takes an alert from its queue, unless newer ones have pushed it out meanwhile.
func (l *ledger) settle(name string, alert Alert, delivered bool) {
	l.edit(func(c *contents) bool {
		q := c.Queues[name]
		if len(q.Alerts) > 0 && q.Alerts[0].ID == alert.ID {
			q.Alerts, q.Missed = q.Alerts[1:], q.Missed+1
		}
		if delivered {
			q.Missed -= alert.Missed + 1
		}
		return true
	})
}
