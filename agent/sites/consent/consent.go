// Package consent asks the person whether a session may use a site, and says when a yes has run out.
// Any page of the session can set off an ask, so how often the person is troubled is bounded here.
package consent

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
)

const (
	// AskTimeout is how long an ask waits for its answer.
	AskTimeout = 5 * time.Minute
	// YesLasts is the longest that a yes holds.
	YesLasts = 8 * time.Hour

	// A site is not asked for again for this long after a refusal, and twice as long after each further one.
	noStands      = 10 * time.Minute
	silenceStands = time.Minute

	maxOpenEach  = 3 // asks of one session
	maxOpen      = 32
	maxUnwelcome = 6 // sites that one session is asking for, or has just been refused
)

// The answers, as the activity record has them.
const (
	Yes        = "yes"
	HandedOver = "yes, by handing over a tab"
	No         = "no"
	Silence    = "no answer"
	Withdrawn  = "yes withdrawn"
	Ended      = "yes ended"
)

// Desk holds the asks for sites. Set its fields before use.
type Desk struct {
	// Sites gives a session's rules as they are now.
	Sites func(session string) access.Sites
	// NextID numbers an ask.
	NextID func() int
	// OnAsk is called for each new ask, and must not wait.
	OnAsk func()
	// OnEnd is called for each ask that has left the list, with its refusal, or "" if it was not refused.
	OnEnd func(ask model.Ask, refusal string)

	mu      sync.Mutex
	open    []*question
	refused map[subject]refusal
}

type subject struct{ session, site string }

type question struct {
	model.Ask
	over context.Context
	end  func()
}

type refusal struct {
	until time.Time
	times int
}

// Ask waits until the rules open a site to a session, and says whether they have. Everyone who wants
// the same site shares one ask, which stays up after they have left, for their next try.
func (d *Desk) Ask(ctx context.Context, session, site string) bool {
	if q := d.raise(subject{session, site}); q != nil {
		select {
		case <-q.over.Done():
		case <-ctx.Done():
		}
	}
	return d.Sites(session).Site(site).Access == access.Open
}

func (d *Desk) raise(s subject) *question {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := slices.IndexFunc(d.open, func(q *question) bool { return subject{q.Session, q.Site} == s }); at >= 0 {
		return d.open[at]
	}
	if d.Sites(s.session).Site(s.site).Access != access.Ask || !d.welcome(s) {
		return nil
	}
	q := &question{Ask: model.Ask{ID: d.NextID(), Session: s.session, Site: s.site, Message: fmt.Sprintf("May I use %s?", s.site), Since: time.Now()}}
	over, end := context.WithCancel(context.Background())
	overdue := time.AfterFunc(AskTimeout, func() { d.refuse(q.ID, Silence, silenceStands) })
	q.over, q.end = over, func() { overdue.Stop(); end() }
	d.open = append(d.open, q)
	d.OnAsk()
	return q
}

// welcome says whether the person may be troubled with another ask.
func (d *Desk) welcome(s subject) bool {
	now, asking, refused := time.Now(), 0, 0
	for _, q := range d.open {
		if q.Session == s.session {
			asking++
		}
	}
	for other, r := range d.refused {
		if now.After(r.until.Add(YesLasts)) {
			delete(d.refused, other)
		} else if other.session == s.session && now.Before(r.until) {
			refused++
		}
	}
	return !now.Before(d.refused[s].until) && len(d.open) < maxOpen && asking < maxOpenEach && asking+refused < maxUnwelcome
}

// Refuse answers an ask with no.
func (d *Desk) Refuse(id int) { d.refuse(id, No, noStands) }

func (d *Desk) refuse(id int, answer string, stands time.Duration) {
	d.finish(answer, func(q *question) bool {
		if q.ID == id {
			d.standBy(subject{q.Session, q.Site}, stands)
		}
		return q.ID == id
	})
}

func (d *Desk) standBy(s subject, stands time.Duration) {
	if d.refused == nil {
		d.refused = map[subject]refusal{}
	}
	times := d.refused[s].times
	d.refused[s] = refusal{time.Now().Add(min(stands<<min(times, 10), YesLasts)), times + 1}
}

// Review ends the asks that the rules have settled, as a yes does.
func (d *Desk) Review() {
	d.finish("", func(q *question) bool {
		now := d.Sites(q.Session).Site(q.Site).Access
		if now == access.Open {
			delete(d.refused, subject{q.Session, q.Site})
		}
		return now != access.Ask
	})
}

// Forget ends a session's asks and lifts its refusals, for its work is over.
func (d *Desk) Forget(session string) {
	d.finish(Silence, func(q *question) bool { return q.Session == session })
	d.mu.Lock()
	defer d.mu.Unlock()
	for s := range d.refused {
		if s.session == session {
			delete(d.refused, s)
		}
	}
}

// finish ends the asks that are chosen. It calls chosen with the lock held.
func (d *Desk) finish(refusal string, chosen func(*question) bool) {
	var ended []*question
	d.mu.Lock()
	d.open = slices.DeleteFunc(d.open, func(q *question) bool {
		if !chosen(q) {
			return false
		}
		ended = append(ended, q)
		return true
	})
	d.mu.Unlock()
	for _, q := range ended {
		d.OnEnd(q.Ask, refusal)
		q.end()
	}
}

// Asks lists the asks that await an answer, oldest first.
func (d *Desk) Asks() (asks []model.Ask) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, q := range d.open {
		asks = append(asks, q.Ask)
	}
	return asks
}
