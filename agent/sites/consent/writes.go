package consent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"time"
)

// The limits on writes that wait. Any more are refused at once.
const (
	maxWritesEach = 16 // of one session
	maxWrites     = 64
)

// The other ends of a write's ask, as the activity record has them.
const (
	YesToLike = "yes, and to writes like it"
	YesAlways = "yes, and always for this path"
	TooMany   = "too many wait"
	Dropped   = "no longer wanted"
)

// writeAsks are the writes that wait. Each has an ask of its own, and no answer bears on the next.
type writeAsks struct {
	mu        sync.Mutex
	open      []*writeAsk
	takenOver map[string]int // by session
}

type writeAsk struct {
	model.Ask
	write  access.Write
	answer chan string // has room for one
}

// TakeOver lets a session's writes go unasked until ctx ends, since they are the person's own.
func (l *Lender) TakeOver(ctx context.Context, session string) {
	count := func(more int) {
		l.writes.mu.Lock()
		defer l.writes.mu.Unlock()
		if l.writes.takenOver == nil {
			l.writes.takenOver = map[string]int{}
		}
		l.writes.takenOver[session] += more
	}
	count(1)
	context.AfterFunc(ctx, func() { count(-1) })
}

// Confirm waits for the person's answer to one write, and says whether it may be sent. The ask has its session, its
// tab, and the fields and picture to show.
func (l *Lender) Confirm(ctx context.Context, write access.Write, ask model.Ask) bool {
	q, answer := l.raiseWrite(write, ask)
	if q != nil {
		l.feed.Changed()
		answer = l.awaitAnswer(ctx, q)
		l.writes.take(q.ID)
		l.feed.Changed()
	}
	if answer == "" {
		return q == nil
	}
	l.feed.Record(activity.AnsweredWrite(ask.Session, ask.Tab, write.Method, write.URL, write.Label, answer))
	return strings.HasPrefix(answer, Yes)
}

// raiseWrite lists an ask, or else gives the answer: none if the write is the person's.
func (l *Lender) raiseWrite(write access.Write, ask model.Ask) (q *writeAsk, answer string) {
	l.writes.mu.Lock()
	defer l.writes.mu.Unlock()
	if l.writes.takenOver[ask.Session] > 0 && write.Method != access.Socket {
		return nil, ""
	}
	own := slices.DeleteFunc(slices.Clone(l.writes.open), func(other *writeAsk) bool { return other.Session != ask.Session })
	ask.Site, _ = web.SiteOf(write.URL)
	if write.Method == access.Socket && slices.ContainsFunc(own, func(other *writeAsk) bool { return other.write.Method == access.Socket && other.Site == ask.Site }) {
		return nil, "" // The page is trying again. Its socket has failed, whatever is said here.
	}
	if len(own) >= maxWritesEach || len(l.writes.open) >= maxWrites {
		return nil, TooMany
	}
	shown := *cmp.Or(ask.Write, &model.Write{})
	shown.Method, shown.Label, shown.Pictured = plain.Line(write.Method, 20), write.Label, shown.Picture != nil
	_, shown.Place, _ = strings.Cut(plain.Line(plain.Address(write.URL), 300), "://")
	ask.ID, ask.Since, ask.Write, ask.Message = l.Desk.NextID(), time.Now(), &shown, "May I send "+shown.String()+"?"
	q = &writeAsk{ask, write, make(chan string, 1)}
	l.writes.open = append(l.writes.open, q)
	return q, ""
}

func (l *Lender) awaitAnswer(ctx context.Context, q *writeAsk) string {
	for overdue := time.After(AskTimeout); ; {
		rules, changed := l.rules.Watch()
		switch sites := rules.SitesOf(q.Session); {
		case len(q.answer) > 0:
			return <-q.answer
		case sites.Load(q.write.URL).Access != access.Open:
			return No
		case !sites.Waits(q.write):
			return Yes
		}
		select {
		case answer := <-q.answer:
			return answer
		case <-changed:
		case <-overdue:
			return Silence
		case <-ctx.Done():
			return Dropped
		}
	}
}

// take removes an ask from the list, and returns it, or nil if it has gone.
func (w *writeAsks) take(id int) *writeAsk {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := slices.IndexFunc(w.open, func(q *writeAsk) bool { return q.ID == id })
	if at < 0 {
		return nil
	}
	q := w.open[at]
	w.open = slices.Delete(w.open, at, at+1)
	return q
}

// AnswerWrite answers a write's ask with Yes, YesToLike, YesAlways or No.
func (l *Lender) AnswerWrite(id int, answer string) error {
	asks := l.Asks()
	if at := slices.IndexFunc(asks, func(ask model.Ask) bool { return ask.ID == id }); at >= 0 && answer == YesAlways && asks[at].Write.Method != "POST" {
		return errors.New("only a POST can be a read, so say yes once or to writes like it")
	}
	q := l.writes.take(id)
	if q == nil {
		return errors.New("that write no longer waits")
	}
	q.answer <- answer
	switch {
	case answer == YesAlways:
		return l.store.ForceChoices(func(c *config.SiteChoices) { c.Reads = append(c.Reads, q.write.Place()) })
	case answer == YesToLike, answer == Yes && q.write.Method == access.Socket:
		return l.keep(config.Yes{Session: q.Session, Site: q.Site, Writes: q.write.Kind()})
	}
	return nil
}

// Asks lists the asks for sites and for writes.
func (l *Lender) Asks() []model.Ask {
	asks := l.Desk.Asks()
	l.writes.mu.Lock()
	defer l.writes.mu.Unlock()
	for _, q := range l.writes.open {
		asks = append(asks, q.Ask)
	}
	return asks
}

// AskBeforeWrites has every session's writes to a site wait. Undoing that also forgets the paths there that were always allowed.
func (l *Lender) AskBeforeWrites(site string, on bool) error {
	isThere := func(place string) bool {
		host, _, _ := strings.Cut(place, "/")
		return web.Covers(site, host)
	}
	switch now := l.store.Reload().Choices; {
	case site == "" || site == web.Files:
		return errors.New("this page is on no site, so nothing is sent from it")
	case !on && !slices.Contains(now.Confirm, site) && !slices.ContainsFunc(now.Reads, isThere):
		return fmt.Errorf("there is no such choice about %s to undo: `tabwarden sites` lists them", site)
	case on && len(now.Confirm) >= maxKeptOff:
		return fmt.Errorf("writes wait on %d sites this way, which is the limit: list more in confirm under [sites] in config.toml", maxKeptOff)
	}
	return l.store.ForceChoices(func(c *config.SiteChoices) {
		c.Confirm = slices.DeleteFunc(c.Confirm, func(other string) bool { return other == site })
		if on {
			c.Confirm = append(c.Confirm, site)
		} else {
			c.Reads = slices.DeleteFunc(c.Reads, isThere)
		}
	})
}
