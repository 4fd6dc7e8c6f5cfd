package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

const (
	// hungAfter is how long connecting waits for a tab to answer. One that is later is offered when
	// it does, because Playwright and Puppeteer wait for every tab that they are given.
	hungAfter = 2 * time.Second

	firstRetry = 50 * time.Millisecond // of a failed attach; the wait doubles
	lastRetry  = 5 * time.Second
)

// offers attaches a client to its session's tabs and workers, one by one. Chrome's own auto-attach
// would reach the person's too.
type offers struct {
	c *client

	mu     sync.Mutex
	wishes map[*attachment]*wish
}

// wish is a browser session's call of Target.setAutoAttach.
type wish struct {
	on     *attachment
	filter targets.Filter
	waits  bool // for the debugger: the client wants to set a popup up before it runs
	fresh  bool // nothing has been offered yet
	made   map[targets.Place]*offer
}

// offer is the attaching of one client to one tab or worker.
type offer struct {
	place    targets.Place
	target   string
	ctx      context.Context // ends when it is withdrawn
	withdraw context.CancelFunc
	done     chan struct{}
	session  string // the DevTools session that came of it, once it is done
}

func newOffers(c *client) *offers { return &offers{c: c, wishes: map[*attachment]*wish{}} }

func setAutoAttach(r *request) (any, error) {
	var (
		on, waits, flatten bool
		filter             targets.Filter
	)
	if _, err := r.read(cdp.Object{"autoAttach": &on, "waitForDebuggerOnStart": &waits, "flatten": &flatten, "filter": &filter}); err != nil {
		return nil, err
	}
	if on && !flatten {
		return nil, r.refusal(policy.NotFlat)
	}
	r.c.private.mirror(r)
	switch {
	case r.on.caller != policy.Browser:
		params := cdp.Object{"autoAttach": on, "waitForDebuggerOnStart": waits, "flatten": true}
		if on {
			// The person's tabs may share these, and would wait whenever this client paused one.
			params["filter"] = filter.Without(targets.SiteWorkerTypes...)
		}
		r.params = encode(params)
		return forward(r)
	case !on:
		r.c.offers.stop(r.on)
		return nil, nil
	}
	r.c.offers.start(&wish{on: r.on, filter: filter, waits: waits, fresh: true, made: map[targets.Place]*offer{}})
	made := r.c.update()
	return r.later(func() (any, error) {
		ctx, cancel := context.WithTimeout(r.c.ctx, hungAfter)
		defer cancel()
		for _, o := range made {
			o.await(ctx)
		}
		return nil, nil
	})
}

func (o *offer) await(ctx context.Context) {
	select {
	case <-o.done:
	case <-ctx.Done():
	}
}

func (os *offers) start(w *wish) {
	os.mu.Lock()
	defer os.mu.Unlock()
	if os.wishes[w.on] == nil {
		os.wishes[w.on] = w
	}
	os.c.autoAttaches.Store(true)
}

func (os *offers) stop(on *attachment) {
	os.mu.Lock()
	defer os.mu.Unlock()
	if w := os.wishes[on]; w != nil {
		for _, o := range w.made {
			o.withdraw()
		}
		delete(os.wishes, on)
	}
	os.c.autoAttaches.Store(len(os.wishes) > 0)
}

// withdraw ends the offers of what is no longer the session's, so that it can be offered again.
func (os *offers) withdraw(v targets.View) {
	os.mu.Lock()
	defer os.mu.Unlock()
	for _, w := range os.wishes {
		for place, o := range w.made {
			// Prerendering swaps a tab's page. A client that is attached to the tab itself follows by itself.
			swapped := place.Kind == targets.Tab && !w.filter.Matches("tab") && v.Tab(place.Tab).Target != o.target
			if !v.Admits(os.c.session, place) || swapped {
				o.withdraw()
				if os.spent(o) {
					delete(w.made, place)
				}
			}
		}
	}
}

// spent says whether an offer is done, and has left the client with nothing.
func (os *offers) spent(o *offer) bool {
	select {
	case <-o.done:
		a := os.c.attachments.find(o.session)
		return o.session == "" || a == nil || a.revoked.Load()
	default:
		return false
	}
}

// make starts attaching to all that has not been offered, and returns every offer.
func (os *offers) make(v targets.View) (all []*offer) {
	os.mu.Lock()
	defer os.mu.Unlock()
	for _, w := range os.wishes {
		var before *offer
		if w.filter.Matches("page") || w.filter.Matches("tab") {
			for _, tab := range v.Tabs(os.c.session) {
				before = os.offer(w, targets.InTab(tab.ID), tab.Target, os.readyTab(w, tab, before))
				all = append(all, before)
			}
		}
		for _, worker := range v.Workers(os.c.session) {
			if w.filter.Matches(worker.Type) {
				all = append(all, os.offer(w, v.PlaceOf(worker.Target), worker.Target, func(context.Context) (string, error) { return worker.Target, nil }))
			}
		}
		w.fresh = false
	}
	return all
}

// readyTab returns the step that readies a tab for the client, and names the target to attach to.
func (os *offers) readyTab(w *wish, tab model.Tab, before *offer) func(context.Context) (string, error) {
	revive := w.fresh || tab.Unloaded
	return func(ctx context.Context) (string, error) {
		if revive {
			if err := os.c.keeper.Revive(ctx, tab); err != nil {
				return "", err
			}
		}
		if before != nil { // Clients number tabs in the order of attaching, which should be the strip's.
			turn, cancel := context.WithTimeout(ctx, hungAfter/4)
			defer cancel()
			before.await(turn)
		}
		if w.filter.Matches("tab") {
			return os.c.index.TabAround(ctx, tab)
		}
		return tab.Target, nil
	}
}

// offer returns the standing offer of a place, and makes one if there is none.
func (os *offers) offer(w *wish, place targets.Place, target string, ready func(context.Context) (string, error)) *offer {
	earlier := w.made[place]
	if earlier != nil && earlier.ctx.Err() == nil {
		return earlier
	}
	o := &offer{place: place, target: target, done: make(chan struct{})}
	o.ctx, o.withdraw = context.WithCancel(os.c.ctx)
	w.made[place] = o
	os.c.tasks.Go(func() {
		defer close(o.done)
		// A place can go and come back while it is being attached to, and must not arrive twice.
		if earlier != nil {
			<-earlier.done
			if earlier.target == target && !os.spent(earlier) {
				o.session = earlier.session
				return
			}
		}
		os.keepTrying(w, o, ready)
	})
	return o
}

func (os *offers) keepTrying(w *wish, o *offer, ready func(context.Context) (string, error)) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := os.attach(w, o, ready)
		if err == nil {
			return
		}
		select {
		case <-o.ctx.Done():
			return // Mostly, it had just closed.
		case <-time.After(wait):
			slog.Warn("attaching a client again", "session", os.c.session, "tab", o.place.Tab, "because", err)
		}
	}
}

func (os *offers) attach(w *wish, o *offer, ready func(context.Context) (string, error)) error {
	c := os.c
	target, err := ready(o.ctx)
	if err != nil || o.ctx.Err() != nil {
		return err
	}
	c.attachments.expect(target, expectation{place: o.place})
	var attached struct{ SessionID string }
	err = c.chrome.Call(c.ctx, w.on.id, "Target.attachToTarget", cdp.Object{"targetId": target, "flatten": true}, &attached)
	o.session = attached.SessionID
	if !w.waits {
		c.release(o.place.Tab, o.target)
	}
	if err == nil && c.attachments.find(o.session) == nil {
		return errors.New("it was not the session's at that instant")
	}
	return err
}
