package guard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
)

// Chrome brings a tab forward to ask "Leave site?", and the person's next space would say yes. So it is
// answered no at once, and the client is asked in its stead. If the client accepts, the departure is begun again.

const (
	departureReach = 5 * time.Second // how long after a departure began a question is taken for its doing
	repeatReach    = 2 * time.Minute // how long a yes lasts for a client that must repeat what it did
)

// How a departure began, besides the protocol's own words for a navigation's reason or type.
const (
	byNavigate = "Page.navigate"
	byClose    = "Page.close"
	byClick    = "click" // which has begun no navigation, so that only window.close() is left
)

var errRepeat = errors.New("the page may now be left, but a form is never sent again for you, nor what another site began: repeat what you did, and it will go through")

// Departure is an attempt to leave a page.
type Departure struct {
	Frame, URL string // of its navigation, as far as known

	how    string
	byPage bool
	began  time.Time

	verdict latest.Value[verdict]
}

type verdict int

const (
	unasked verdict = iota
	asking
	accepted
	refused
	permitted // by an earlier yes
)

// leaving is a tab's part in this.
type leaving struct {
	latest    *Departure
	objected  *Departure // that of Chrome's latest question, unless that was left alone
	permitEnd time.Time
}

func (t *tab) depart(d *Departure) {
	d.began = time.Now()
	t.edit(func() { t.leaving.latest = d })
}

// BeforeNavigate is for Page.navigate in a frame, and refuses an address for another app. The caller
// repeats the call if Chrome aborts it and the departure is Accepted.
func (g *Guard) BeforeNavigate(id int, frame, url string) (*Departure, error) {
	d := &Departure{how: byNavigate, Frame: frame}
	switch t := g.tabs.Get()[id]; {
	case t == nil || !t.state.Get().Behind:
	case opensApp(url):
		g.wanted(t, "app")
		return nil, errors.New("that address would open another app, which a tab that is behind may not do: ask the person")
	default:
		t.depart(d)
	}
	return d, nil
}

// BeforeClose is for Page.close.
func (g *Guard) BeforeClose(id int) {
	if t := g.tabs.Get()[id]; t != nil {
		t.depart(&Departure{how: byClose})
	}
}

// noteNavigation is for a page's request for a navigation, and for the start of any.
func (t *tab) noteNavigation(m cdp.Message) {
	event := cdp.Params[struct{ FrameID, URL, Reason, NavigationType string }](m)
	var known bool
	t.edit(func() {
		d := t.leaving.latest
		known = event.Reason == "" && d != nil && d.Frame == event.FrameID && (d.how == byNavigate && event.NavigationType == "differentDocument" || d.byPage && d.URL == event.URL)
	})
	if !known {
		t.depart(&Departure{how: cmp.Or(event.Reason, event.NavigationType), Frame: event.FrameID, URL: event.URL, byPage: event.Reason != ""})
	}
}

// arrived is for a new page in the tab.
func (t *tab) arrived() {
	t.settle(refused)
	t.edit(func() { t.leaving.latest, t.leaving.permitEnd = nil, time.Time{} })
}

// open returns the departure that awaits a client's answer, or nil.
func (t *tab) open() (d *Departure) {
	t.edit(func() { d = t.leaving.objected })
	if d == nil || !d.Asking() {
		return nil
	}
	return d
}

// settle gives the open departure its verdict, and returns it unless another answer came first.
func (t *tab) settle(v verdict) (settled *Departure) {
	if d := t.open(); d != nil {
		d.verdict.Update(func(old *verdict) {
			if *old == asking {
				*old, settled = v, d
			}
		})
	}
	return settled
}

// object decides about Chrome's question. It stays unasked, and so Chrome's own, if the person caused it or has paused the session.
func (t *tab) object(objector string) (v verdict) {
	t.edit(func() {
		l := &t.leaving
		d := l.latest
		l.latest, l.objected = nil, nil
		if d == nil || time.Since(d.began) > departureReach || t.rules.Pauses(t.seen.Session()) {
			return
		}
		if !slices.Contains([]string{"", t.page, objector}, d.Frame) {
			d.how, d.byPage = "", false // It may be another frame's than the one that was stopped.
		}
		v = asking
		if time.Now().Before(l.permitEnd) {
			v = permitted
		}
		l.objected, l.permitEnd = d, time.Time{}
		d.verdict.Set(v)
	})
	return v
}

// dialogOpened is for any dialog of a tab behind.
func (g *Guard) dialogOpened(p *part, m cdp.Message) {
	t, dialog := p.tab, cdp.Params[struct{ Type, FrameID string }](m)
	t.settle(refused)
	if dialog.Type != "beforeunload" {
		if t.asSeen().Active { // Its window shows the dialog, though the keyboard is elsewhere.
			g.keyboard.expectTheft()
		}
		return
	}
	v := t.object(dialog.FrameID)
	if v == unasked {
		return
	}
	p.send("Page.handleJavaScriptDialog", cdp.Object{"accept": v == permitted})
	g.keyboard.expectTheft()
	t.edit(func() { t.intrusions++ })
	go func() {
		g.order("giveFrontBack", t.id)
		watched := g.index.View.Get().Tab(t.id).Watched
		t.edit(func() { t.intrusions, t.seen.Watched = t.intrusions-1, watched })
	}()
}

// Objected returns the departure for which the guard has answered Chrome's latest "Leave site?" in a tab, or nil.
func (g *Guard) Objected(ctx context.Context, id int) (d *Departure) {
	g.CatchUp(ctx)
	if t := g.tabs.Get()[id]; t != nil {
		t.edit(func() { d = t.leaving.objected })
	}
	return d
}

// Asking says whether the departure awaits a client's answer.
func (d *Departure) Asking() bool { return d.verdict.Get() == asking }

// Accepted waits for the answer, if a client has been asked.
func (d *Departure) Accepted(ctx context.Context) bool {
	v, _ := d.verdict.Await(ctx, func(v verdict) bool { return v != asking })
	return v == accepted
}

// Answer takes a client's answer to a dialog. It returns nil if that is Chrome's dialog, and not the guard's question.
// It fails if the client must repeat what it did.
func (g *Guard) Answer(ctx context.Context, id int, accept bool) (*Departure, error) {
	t := g.tabs.Get()[id]
	if t == nil || t.open() == nil {
		return nil, nil
	}
	if !accept {
		return t.settle(refused), nil
	}
	t.skipListeners(ctx)
	t.permit(departureReach)
	d := t.settle(accepted)
	if d != nil && !t.beginAgain(ctx, d) {
		askAll[any](ctx, t.allFrames(), "leaveUnheard", 0) // What the client repeats is a new attempt.
		t.permit(repeatReach)
		g.wanted(t, "repeat")
		return d, errRepeat
	}
	return d, nil
}

func (t *tab) permit(reach time.Duration) {
	t.edit(func() { t.leaving.permitEnd = time.Now().Add(reach) })
}

// requeueScript hands page.js the page's listeners, which only DevTools can list.
const requeueScript = `visualViewport.dispatchEvent(new CustomEvent('tabwarden/requeue', {detail: getEventListeners(window).beforeunload ?? []}))`

// skipListeners keeps the page from hearing twice of one attempt, so that it saves its draft once and Chrome does not
// ask again. It also waits for the page to report the no, which would cancel a new departure.
func (t *tab) skipListeners(ctx context.Context) {
	frames := t.allFrames()
	askAll[any](ctx, frames, "leaveUnheard", departureReach.Milliseconds())
	parts := map[*part]bool{}
	for _, f := range frames {
		parts[f.part] = true
	}
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	for p := range parts {
		logFailure("listing a page's listeners", p.call(ctx, "Runtime.evaluate", cdp.Object{"expression": requeueScript, "includeCommandLineAPI": true, "silent": true}, nil))
	}
}

// beginAgain says whether it could. A page's own navigation is begun by that page, which keeps its referrer and cookies.
func (t *tab) beginAgain(ctx context.Context, d *Departure) bool {
	tops := t.findFrames(frame.isTop)
	switch {
	case d.how == byNavigate:
	case d.byPage:
		return slices.Contains(askAll[bool](ctx, t.findFrames(func(f frame) bool { return f.id == d.Frame }), "leaveAgain", d.URL), true)
	case len(tops) == 0:
		return false
	case d.how == byClose || d.how == byClick:
		t.depart(&Departure{how: byClose})
		tops[0].send("Page.close", nil)
	case d.how == "reload" || d.how == "reloadBypassingCache":
		tops[0].send("Page.reload", cdp.Object{"ignoreCache": d.how != "reload"})
	default:
		return d.how == "historyDifferentDocument" && tops[0].goToEntry(ctx, d.URL)
	}
	return true
}

// goToEntry goes to the nearest entry in the history that has an address.
func (p *part) goToEntry(ctx context.Context, url string) bool {
	var history struct {
		CurrentIndex int
		Entries      []struct {
			ID  int
			URL string
		}
	}
	logFailure("reading a tab's history", p.call(ctx, "Page.getNavigationHistory", nil, &history))
	for steps := 1; steps < len(history.Entries); steps++ {
		for _, at := range []int{history.CurrentIndex - steps, history.CurrentIndex + steps} {
			if at >= 0 && at < len(history.Entries) && history.Entries[at].URL == url {
				return p.call(ctx, "Page.navigateToHistoryEntry", cdp.Object{"entryId": history.Entries[at].ID}, nil) == nil
			}
		}
	}
	return false
}
