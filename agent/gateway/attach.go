package gateway

import (
	"context"
	"maps"
	"slices"
	"time"

	"tabwarden/agent/owner"
	"tabwarden/chrome/cdp"
)

// hungPatience is how long connecting waits for a tab to answer. One that is later is offered when
// it does, because Playwright and Puppeteer wait for every tab that they are given.
const hungPatience = 2 * time.Second

// autoAttaching is a browser session's wish to be attached to every tab. Chrome's own auto-attach
// would reach the person's tabs too, so the gateway attaches to the session's one by one.
type autoAttaching struct {
	filter filter
	waits  bool              // for the debugger: the client wants to set a popup up before it runs
	offers map[string]*offer // by page target
}

// offer is the attaching of one client to one tab.
type offer struct {
	tab    int
	done   chan struct{}
	cancel context.CancelFunc
}

func (c *client) setAutoAttach(r *request) error {
	var (
		on, waits, flatten bool
		wanted             filter
	)
	if _, err := r.read(cdp.Object{"autoAttach": &on, "waitForDebuggerOnStart": &waits, "flatten": &flatten, "filter": &wanted}); err != nil {
		return err
	}
	if on && !flatten {
		return c.refusal(r, notFlat.why)
	}
	if r.on.tab != 0 {
		params := cdp.Object{"autoAttach": on, "waitForDebuggerOnStart": waits, "flatten": true}
		if on {
			// The person's tabs share these workers, and would wait whenever this client paused one.
			params["filter"] = append(filter{{"service_worker", true}, {"shared_worker", true}}, wanted.orDefault()...)
		}
		r.params = encode(params)
		return c.forward(r)
	}
	c.updating.Lock()
	c.mu.Lock()
	switch {
	case !on:
		r.on.autoAttach = nil
	case r.on.autoAttach == nil:
		r.on.autoAttach = &autoAttaching{filter: wanted, waits: waits, offers: map[string]*offer{}}
	}
	c.mu.Unlock()
	offers := c.offerTabs(r.view, r.on, true)
	c.updating.Unlock()
	ctx, cancel := context.WithTimeout(c.ctx, hungPatience)
	defer cancel()
	c.awaitOffers(ctx, offers, 0)
	return nil
}

func (c *client) followOwnership() {
	for range c.gateway.view.Follow(c.ctx) {
		// Revoking comes first and takes no turn, since it must not wait for a client that is not reading.
		v := c.ownership()
		for _, a := range c.attachmentsWhere(func(a *attachment) bool { return a.tab != 0 }) {
			c.revoke(v, a)
		}
		if c.queued.CompareAndSwap(false, true) {
			c.tasks.Go(func() { c.update() })
		}
	}
}

// revoke detaches the client from a tab that is no longer its session's.
func (c *client) revoke(v view, a *attachment) {
	if v.known() && a.tab != 0 && !c.owns(v, a.tab) {
		c.chrome.Send(a.parent.id, "Target.detachFromTarget", cdp.Object{"sessionId": a.id})
		c.withdrawOffers(a.tab)
	}
}

// withdrawOffers lets a tab be offered again, even if it comes back before the next update.
func (c *client) withdrawOffers(tab int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.attachments {
		if a.autoAttach != nil {
			a.autoAttach.withdraw(func(_ string, o *offer) bool { return o.tab == tab })
		}
	}
}

func (a *autoAttaching) withdraw(match func(page string, o *offer) bool) {
	for page, o := range a.offers {
		if match(page, o) {
			o.cancel()
			delete(a.offers, page)
		}
	}
}

// update tells the client of the tabs that its session has gained and lost, and returns every offer.
func (c *client) update() (offers []*offer) {
	c.updating.Lock()
	defer c.updating.Unlock()
	c.queued.Store(false)
	v := c.ownership()
	c.mu.Lock()
	maps.DeleteFunc(c.expected, func(_ string, tab int) bool { return !c.owns(c.gateway.view.Get(), tab) })
	c.mu.Unlock()
	for _, a := range c.attachmentsWhere(func(a *attachment) bool { return a.discovery != nil || a.autoAttach != nil }) {
		c.announceTabs(v, a)
		offers = append(offers, c.offerTabs(v, a, false)...)
	}
	return offers
}

// offerTabs starts attaching a browser session to each owned tab that it has not been offered.
func (c *client) offerTabs(v view, on *attachment, connecting bool) []*offer {
	c.mu.Lock()
	defer c.mu.Unlock()
	auto := on.autoAttach
	if auto == nil || !auto.filter.matches("page") && !auto.filter.matches("tab") {
		return nil
	}
	// Prerendering swaps a tab's page. A client that is attached to the tab itself follows by itself.
	followsTab := auto.filter.matches("tab")
	auto.withdraw(func(page string, o *offer) bool {
		return !c.owns(v, o.tab) || !followsTab && v.byTarget[page].ID != o.tab
	})
	offered := map[int]bool{}
	for _, o := range auto.offers {
		offered[o.tab] = true
	}
	previous := closed
	for _, tab := range v.bySession[c.session] {
		if offered[tab.ID] {
			continue
		}
		ctx, cancel := context.WithCancel(c.ctx)
		o := &offer{tab: tab.ID, done: make(chan struct{}), cancel: cancel}
		auto.offers[tab.Target] = o
		turn := previous
		c.tasks.Go(func() {
			defer close(o.done)
			if (connecting || tab.Unloaded) && c.keeper.revive(ctx, v, tab) != nil {
				return
			}
			// Clients number tabs in the order of attaching, which should be the strip's.
			select {
			case <-turn:
			case <-time.After(hungPatience / 4):
			}
			c.attachTo(ctx, v, on, auto, tab)
		})
		previous = o.done
	}
	return slices.Collect(maps.Values(auto.offers))
}

var closed = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

func (c *client) attachTo(ctx context.Context, v view, on *attachment, auto *autoAttaching, tab owner.Tab) {
	target, err := tab.Target, ctx.Err()
	if err == nil && auto.filter.matches("tab") {
		target, err = c.keeper.tabAround(ctx, v, tab.Target)
	}
	if err != nil {
		return
	}
	c.expect(target, tab.ID)
	_ = c.chrome.Call(ctx, on.id, "Target.attachToTarget", cdp.Object{"targetId": target, "flatten": true}, nil)
	if !auto.waits {
		c.keeper.popups.release(tab.Target)
	}
}

// awaitOffers waits until the client is attached to one tab, or to every tab if that is 0.
func (c *client) awaitOffers(ctx context.Context, offers []*offer, tab int) {
	for _, o := range offers {
		if tab == 0 || o.tab == tab {
			select {
			case <-o.done:
			case <-ctx.Done():
			}
		}
	}
}
