// Package changes records what a session does in its pages and what they send, and pairs each write with the
// control that led to it. It only listens: no click or request waits for it, and the page's own world gets nothing.
package changes

import (
	"context"
	"maps"
	"sync"
	"time"

	"tabwarden/agent/record/activity"
)

const (
	// reach is how long after an action a write is taken for its doing.
	reach = 3 * time.Second
	// workReach is how long after a client's call an action is taken for the client's, and not the person's or the page's.
	workReach = 5 * time.Second
)

// Host is what a Tracker needs of the agent. None of its functions may wait, and the zero Host records nothing.
type Host struct {
	Record   func(...activity.Event)
	Keep     func(jpeg []byte) (id int64)
	Pictures func() bool
	// Ours says whether an address is one of the agent's own, to which nothing is a write.
	Ours func(url string) bool
	// Waits is how long a session's write to an address may wait for the person.
	Waits func(session, url string) time.Duration
}

// Tracker follows one Chrome.
type Tracker struct {
	// CatchUp returns once each Page has heard all that Chrome has said so far. Set it before use.
	CatchUp func(context.Context)

	host    Host
	life    context.Context
	private bool

	mu      sync.Mutex
	pages   map[string]*Page        // by target
	worked  map[int]time.Time       // when a client last acted in each tab
	pending map[string]chan outcome // by request
}

// New returns a tracker that lasts until life ends.
func New(life context.Context, host Host) *Tracker {
	return &Tracker{
		CatchUp: func(context.Context) {}, host: host, life: life,
		pages: map[string]*Page{}, worked: map[int]time.Time{}, pending: map[string]chan outcome{},
	}
}

// Working is for each call of a client's that acts in a tab. Every private tab's id is 0.
func (t *Tracker) Working(tab int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.worked[tab]; !known {
		maps.DeleteFunc(t.worked, func(_ int, at time.Time) bool { return time.Since(at) > workReach })
	}
	t.worked[tab] = time.Now()
}

// Last is for a write that a session's page has just begun. It returns the label of the control that led to it, or "",
// the names of the password fields near that, and a JPEG of the tab at that action or else now. That is nil if pictures are off, or the session has no client.
// A page that is new or not known, such as "", stands for the one in which the session last acted.
func (t *Tracker) Last(ctx context.Context, session, page string) (label string, passwords []string, jpeg []byte) {
	t.CatchUp(ctx)
	t.mu.Lock()
	var picture *shot
	cause := t.causeOf(session, page, time.Now(), true)
	if cause != nil {
		label, passwords, picture = activity.Label(cause.Label), cause.Passwords, cause.picture()
	} else if p := t.pages[page]; p != nil && p.session() == session {
		picture = p.shoot(0)
	}
	t.mu.Unlock()
	return label, passwords, picture.await(ctx)
}

// causeOf finds the action that led to a request, or nil. One that may have come from elsewhere, as a
// new tab's or a worker's does, is put down to the session's latest action if its own page has had none.
func (t *Tracker) causeOf(session, page string, at time.Time, fromElsewhere bool) (cause *action) {
	if p := t.pages[page]; p != nil && p.used {
		cause = p.actionAt(at)
	} else if fromElsewhere {
		cause = t.latest(at, func(a *action) bool { return a.session == session })
	}
	if cause == nil || cause.session != session {
		return nil
	}
	return cause
}

// latest finds the last action in any page that is within reach of a time and passes a test, or nil.
func (t *Tracker) latest(at time.Time, test func(*action) bool) (found *action) {
	for _, p := range t.pages {
		if a := p.actionAt(at); a != nil && test(a) && (found == nil || a.began.After(found.began)) {
			found = a
		}
	}
	return found
}

func (t *Tracker) record(event activity.Event) {
	event.Private = t.private
	if t.host.Record != nil {
		t.host.Record(event)
	}
}
