package gateway

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/sites/jar"
	"tabwarden/chrome/cdp"
)

// attachment is one DevTools session. The word "session" is taken by the name that owns tabs.
type attachment struct {
	id      string
	parent  *attachment
	target  string
	frame   bool
	caller  policy.Caller
	place   targets.Place
	through *privateConn // that it was started through, if it is in a private Chrome

	queue      queue // of calls that cannot pass at once
	afterPause queue // of calls that wait for the person to resume
	contexts   contexts
	sieve      jar.Sieve
	popup      heldPopup
	worlds     sync.Map // the names of those that the client has in each new document
	leaving    leaving

	revoked    atomic.Bool // it has been taken from the client, though Chrome may not have said so yet
	settingUp  atomic.Bool // the client was given it unasked, and has yet to let it run
	dialogOpen atomic.Bool
	shapes     atomic.Bool // the client changes its requests
	lifecycle  atomic.Bool // the client listens to Page.lifecycleEvent
}

// attachments are a client's DevTools sessions.
type attachments struct {
	c *client

	mu       sync.Mutex
	byID     map[string]*attachment
	expected map[string]expectation // by target
}

// expectation is a target that we have let the client attach to.
type expectation struct {
	place targets.Place
	asked bool // by the client, rather than offered by us
}

func newAttachments(c *client) *attachments {
	root := &attachment{caller: policy.Browser, place: targets.Place{Kind: targets.Browser}}
	return &attachments{c: c, byID: map[string]*attachment{"": root}, expected: map[string]expectation{}}
}

func (as *attachments) find(id string) *attachment {
	as.mu.Lock()
	defer as.mu.Unlock()
	return as.byID[id]
}

func (as *attachments) all() []*attachment {
	as.mu.Lock()
	defer as.mu.Unlock()
	return slices.Collect(maps.Values(as.byID))
}

func (as *attachments) expect(target string, e expectation) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.expected[target] = e
}

// attached passes a new DevTools session on to the client if it may have it, and otherwise ends it.
func (as *attachments) attached(v targets.View, on *attachment, m cdp.Message) {
	c, event := as.c, cdp.Params[struct {
		SessionID  string
		TargetInfo cdp.Target
	}](m)
	a := &attachment{id: event.SessionID, parent: on, target: event.TargetInfo.ID, frame: event.TargetInfo.Type == "iframe", caller: policy.CallerOn(event.TargetInfo.Type)}
	as.mu.Lock()
	expected, ok := as.expected[a.target]
	switch {
	case a.caller == policy.Browser:
		a.place = targets.Place{Kind: targets.Browser}
	case ok:
		a.place = expected.place
	case on.caller != policy.Browser && !slices.Contains(targets.SiteWorkerTypes, event.TargetInfo.Type):
		a.place = on.place // A frame or worker is part of whatever Chrome found it in.
	}
	a.settingUp.Store(!expected.asked)
	welcome := c.mayUse(v, on) && c.mayUse(v, a) && !c.isClosedFrame(a, cmp.Or(v.BrowserPage(a.target), event.TargetInfo.URL))
	if welcome {
		as.byID[a.id] = a
	}
	as.mu.Unlock()
	if !welcome {
		c.chrome.Send(on.id, "Target.detachFromTarget", cdp.Object{"sessionId": a.id})
		return
	}
	params := cdp.Params[fields](m)
	if hold := c.keeper.Popups.Held(a.target); hold != nil {
		a.popup.hold.Store(hold)
		params["waitingForDebugger"] = encode(true)
	}
	c.nameOpener(params)
	c.emit(on.id, m.Method, params)
	if !c.mayUse(c.index.View.Get(), a) {
		c.revoke() // The tab was taken back before this session was listed.
	}
}

// detached ends a DevTools session for the client, with those inside it and the calls that await
// them. Chrome itself reports only the outermost.
func (as *attachments) detached(a *attachment) {
	c := as.c
	for _, child := range as.all() {
		if child.parent == a {
			as.detached(child)
		}
	}
	as.mu.Lock()
	delete(as.byID, a.id)
	as.mu.Unlock()
	c.offers.stop(a)
	c.discoveries.stop(a)
	c.private.stop(a)
	c.tellDetached(a)
}

// tellDetached tells the client that a DevTools session has ended, and ends the calls that await it.
func (c *client) tellDetached(a *attachment) {
	c.emit(a.parent.id, "Target.detachedFromTarget", cdp.Object{"sessionId": a.id, "targetId": a.target})
	for _, key := range c.unanswered() {
		if key.session == a.id {
			c.reply(key, nil, a.lost())
		}
	}
}

// lost is the error for a call on a DevTools session that has ended.
func (a *attachment) lost() error {
	if a.revoked.Load() {
		return errTakenBack
	}
	return errNoSession
}

// revoke has Chrome end those of the DevTools sessions that a view does not admit.
func (as *attachments) revoke(v targets.View, attached []*attachment) {
	for _, a := range attached {
		lost := !v.Admits(as.c.session, a.place) || as.c.isClosedFrame(a, v.BrowserPage(a.target))
		if lost && !a.revoked.Swap(true) {
			as.c.chrome.Send(a.parent.id, "Target.detachFromTarget", cdp.Object{"sessionId": a.id})
		}
	}
	as.mu.Lock()
	defer as.mu.Unlock()
	if now := as.c.index.View.Get(); now.Known() { // A target may have been expected since v was read.
		maps.DeleteFunc(as.expected, func(_ string, e expectation) bool { return !now.Admits(as.c.session, e.place) })
	}
}
