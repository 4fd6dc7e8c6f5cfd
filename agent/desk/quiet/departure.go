package quiet

import (
	"context"
	"slices"
	"time"

	"tabwarden/chrome/cdp"
)

// A page hears nothing of a navigation that another site's frame or window begins for it, until its
// real beforeunload event. If it objects, world/leave.js pauses there as if for a debugger. The
// navigation is then cancelled, the client is asked, and it is begun again if they agree.

// pausingFunction is where that pause is.
const pausingFunction = "awaitTurningBack"

// departureReach is how long a page may take to come to that event. A later one has another cause, such as its closing.
const departureReach = time.Second

// departure is the latest navigation of a tab's page.
type departure struct {
	url     string
	began   time.Time // or zero, once it is over
	history bool
	turning bool // it has been cancelled, and the page has yet to finish its event

	requested request
}

// isByAPage says whether a beforeunload event belongs to a navigation that some page has begun, so that cancelling that ends it.
func (d departure) isByAPage(event time.Time) bool {
	return event.Sub(d.began) < departureReach && (d.history || d.requested.by != nil && d.requested.url == d.url)
}

// request is a page's wish for a navigation, which the person's own has none of.
type request struct {
	by     *part
	url    string
	script bool
}

// watchDepartures lets our own script pause in a part, and none of the page's, or ends that.
func (p *part) watchDepartures(wary bool) {
	if !wary {
		p.send("Debugger.disable", nil)
		return
	}
	p.send("Debugger.setBlackboxPatterns", cdp.Object{"patterns": []string{"^(?!" + scriptName + "$)"}, "skipAnonymous": true})
	p.send("Debugger.enable", cdp.Object{"maxScriptsCacheSize": 0})
}

// trackDeparture follows the navigations that a part reports, which may be those of another tab's page.
func (g *Guard) trackDeparture(p *part, m cdp.Message) {
	event := cdp.Params[struct{ FrameID, URL, Reason, NavigationType string }](m)
	t := g.tabOfPage(event.FrameID)
	if t == nil {
		return
	}
	t.edit(func() {
		switch d := &t.departure; {
		case m.Method == "Page.frameRequestedNavigation":
			d.requested = request{p, event.URL, event.Reason == "scriptInitiated"}
		case d.turning: // Chrome would take the page's silence about the first as its leave for this one.
			p.send("Page.stopLoading", nil)
		default:
			d.url, d.began, d.history = event.URL, time.Now(), event.NavigationType == "historyDifferentDocument"
		}
	})
}

// paused lets a frame go on that has paused in its beforeunload event. A client's own pauses are the client's.
func (g *Guard) paused(p *part, m cdp.Message) {
	stack := cdp.Params[struct {
		CallFrames []struct{ CallFrameID, FunctionName string }
	}](m).CallFrames
	if len(stack) == 0 || stack[0].FunctionName != pausingFunction {
		return
	}
	t := p.tab
	var (
		d    departure
		ours bool
	)
	t.edit(func() {
		d = t.departure
		ours = d.turning || d.isByAPage(time.Now())
		t.departure.turning = ours
	})
	top, _ := t.splitFrames()
	t.meanwhile(func() {
		ctx, cancel := context.WithTimeout(t.ctx, openPatience)
		defer cancel()
		// If any of this fails, the page objects after all, and Chrome asks the person.
		if ours && len(top) > 0 && t.conn.Call(ctx, top[0].session, "Page.stopLoading", nil, nil) == nil {
			_ = t.conn.Call(ctx, p.session, "Debugger.evaluateOnCallFrame", cdp.Object{"callFrameId": stack[0].CallFrameID, "expression": "departure.cancelled = true"}, nil)
		}
		p.send("Debugger.resume", nil) // This would overtake a call that was still on its way.
		if ours && !d.turning {
			askAll[any](t.ctx, t.allFrames(), "nextTask") // No question can be put during that event.
			t.edit(func() { t.departure = departure{} })
			go g.offerDeparture(t, d) // The client's answer is a call too, so the tab must be free for it.
		}
	})
}

// offerDeparture asks the client about a navigation that has been cancelled.
func (g *Guard) offerDeparture(t *tab, d departure) {
	again := g.repetitionOf(t, d)
	lost := again == nil || t.confirmLeaving(t.ctx, t.allFrames()) == nil && !again(t.ctx)
	if lost && t.ctx.Err() == nil {
		g.wanted(t, "leave")
	}
}

// repetitionOf returns what begins a navigation again, or nil if nothing can. It is begun by the same site,
// or it would carry cookies that the first could not.
func (g *Guard) repetitionOf(t *tab, d departure) func(context.Context) bool {
	if d.history {
		return func(ctx context.Context) bool { return t.goToEntry(ctx, d.url) }
	}
	by, page := d.requested.by, "top"
	if opener, _ := g.popups.Load(by.tab.page); opener == t.page {
		page = "opener"
	}
	if !d.requested.script || by.tab != t && page != "opener" {
		return nil
	}
	return func(ctx context.Context) bool {
		return slices.ContainsFunc(by.tab.allFrames(), func(f frame) bool {
			return f.part == by && askAll[bool](ctx, []frame{f}, "leadAway", page, d.url)[0]
		})
	}
}

// history is a tab's, as the protocol gives it.
type history struct {
	CurrentIndex int
	Entries      []struct {
		ID  int
		URL string
	}
}

// history is empty if Chrome does not say.
func (t *tab) history(ctx context.Context) (h history) {
	if top, _ := t.splitFrames(); len(top) > 0 {
		patient, cancel := context.WithTimeout(ctx, framePatience)
		defer cancel()
		_ = t.conn.Call(patient, top[0].session, "Page.getNavigationHistory", nil, &h)
	}
	return h
}

// goToEntry goes to the nearest entry in the history that has an address.
func (t *tab) goToEntry(ctx context.Context, url string) bool {
	h := t.history(ctx)
	top, _ := t.splitFrames()
	for steps := 1; steps < len(h.Entries) && len(top) > 0; steps++ {
		for _, at := range []int{h.CurrentIndex - steps, h.CurrentIndex + steps} {
			if at >= 0 && at < len(h.Entries) && h.Entries[at].URL == url {
				return t.conn.Call(ctx, top[0].session, "Page.navigateToHistoryEntry", cdp.Object{"entryId": h.Entries[at].ID}, nil) == nil
			}
		}
	}
	return false
}
