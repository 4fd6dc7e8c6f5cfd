package changes

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/model/plain"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
)

// answerTimeout is how long a write's line waits for its status.
const answerTimeout = 30 * time.Second

// The kinds of request that matter here.
const (
	document = "document"
	beacon   = "beacon"
	socket   = "socket"
)

// write is a request that is no GET, HEAD or OPTIONS, or is a WebSocket's.
type write struct {
	ID          string
	Session     string // "" for a worker that serves others too
	Tab         int
	Method, URL string
	Kind        string
	Authorized  bool    // it has an Authorization header
	At          float64 // milliseconds since 1970

	page   string // the target of its tab, if that is known
	top    string // the address of that
	worker string // the site of the worker that sent it, if that is in no tab
}

// outcome is the first answer to a write, or Chrome's name for why there was none.
type outcome struct {
	Status int
	Error  string

	unsent bool
}

// began takes in a write, and has it recorded once it has its outcome.
func (t *Tracker) began(w write) {
	if t.host.Ours != nil && t.host.Ours(w.URL) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending[w.ID] == nil {
		ended := make(chan outcome, 1)
		t.pending[w.ID] = ended
		go t.follow(w, ended)
	}
}

func (t *Tracker) ended(id string, o outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ended := t.pending[id]; ended != nil {
		delete(t.pending, id)
		ended <- o
	}
}

func (t *Tracker) follow(w write, ended chan outcome) {
	ctx, cancel := context.WithTimeout(t.life, answerTimeout)
	defer cancel()
	t.CatchUp(ctx)
	event, picture := t.describe(w)
	if t.host.Waits != nil {
		ctx, cancel = context.WithTimeout(t.life, answerTimeout+t.host.Waits(event.Session, w.URL))
		defer cancel()
	}
	defer context.AfterFunc(ctx, func() { t.giveUp(w.ID, ended) })()
	o := <-ended
	if event.Session == "" || o.unsent || strings.Contains(o.Error, "ERR_BLOCKED_BY_CLIENT") { // A rule or a client kept it from leaving.
		return
	}
	event.Status, event.Why = o.Status, plain.Line(o.Error, 100)
	if picture.await(t.life) != nil {
		event.Picture = picture.id()
	}
	t.record(event)
}

// giveUp ends a write, unless a redirect has passed its id on to another.
func (t *Tracker) giveUp(id string, ended chan outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending[id] == ended {
		delete(t.pending, id)
		ended <- outcome{Error: "no answer yet"}
	}
}

// describe returns a write's event, which has no session if it is not known to be one's, and its picture or nil.
func (t *Tracker) describe(w write) (activity.Event, *shot) {
	at := time.UnixMicro(int64(w.At * 1000))
	t.mu.Lock()
	defer t.mu.Unlock()
	var cause *action
	if w.worker != "" {
		cause = t.latest(at, func(a *action) bool {
			return web.WholeSiteOf(a.URL) == w.worker && a.session == cmp.Or(w.Session, a.session)
		})
	} else {
		cause = t.causeOf(w.Session, w.page, at, w.Kind == document)
	}
	own := []string{w.worker, web.WholeSiteOf(w.top)}
	if p := t.pages[w.page]; p != nil && p.address != "" {
		own = append(own, web.WholeSiteOf(p.address))
	}
	if cause != nil {
		w.Session, own = cause.session, append(own, web.WholeSiteOf(cause.URL))
	}
	event := activity.Sent(at, w.Session, w.Tab, w.Method, w.URL)
	switch otherSite := !slices.Contains(own, web.WholeSiteOf(w.URL)); {
	case w.isTelemetry(otherSite):
		return event.AsTelemetry(otherSite), nil
	case cause == nil:
		return event, nil
	}
	event.Label = activity.Label(cause.Label)
	return event, cause.picture()
}

// isTelemetry tells a counter's or an advert's request from an app's to its own API on another site.
func (w write) isTelemetry(otherSite bool) bool {
	return w.Kind == beacon || otherSite && w.Method == "POST" && w.Kind != document && !w.Authorized
}
