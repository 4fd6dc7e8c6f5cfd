package gateway

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk"
	"tabwarden/chrome/cdp"
)

// heldPopup is what a DevTools session knows of its page's hold, until the client has set it up.
type heldPopup struct {
	hold       atomic.Pointer[desk.Hold]
	unheard    atomic.Bool // the client has had no word of any request yet
	unfinished sync.Map    // the ids of the requests that the client has seen begin, and not end
}

func requestID(m cdp.Message) string { return cdp.Params[struct{ RequestID string }](m).RequestID }

// noteRequest is for each event that begins, answers or ends a request.
func (c *client) noteRequest(v targets.View, on *attachment, m cdp.Message) {
	p, begins, answers := &on.popup, m.Method == "Network.requestWillBeSent", m.Method == "Network.responseReceived"
	if p.unheard.Swap(false) && answers && c.mayUse(v, on) {
		if request := c.keeper.Guard.RequestOf(on.target); request != nil {
			c.reportRequest(on, requestID(m), on.target, request)
			begins = true
		}
	}
	switch {
	case p.hold.Load() == nil:
	case begins:
		p.unfinished.Store(requestID(m), nil)
	case !answers:
		p.unfinished.Delete(requestID(m))
	}
}

// preload has a client's script for new documents run in the first one of a held popup too, and only once.
func (r *request) preload() {
	hold := r.on.popup.hold.Load()
	if hold == nil {
		return
	}
	params, err := r.read(nil)
	if err != nil {
		return // Chrome says what is wrong.
	}
	delete(params, "runImmediately")
	if hold.Preload(params) {
		r.params = encode(params)
	}
}

// letRun passes on the call with which a client says that it has set a target up, and ends any hold on it.
func letRun(r *request) (any, error) {
	r.on.settingUp.Store(false)
	if hold := r.on.popup.hold.Load(); hold != nil {
		// The popup's request may leave once Chrome has taken in the client's calls, and the hold
		// may end once the page has.
		if err := r.c.chrome.Call(r.c.ctx, "", "Browser.getVersion", nil, nil); err != nil {
			return nil, err
		}
		r.on.popup.unheard.Store(true)
		hold.LetLoad()
		r.c.whenAnswered(r.key, func() { go endHold(r, hold) })
	}
	return forward(r)
}

// reportRequest tells the client of a navigation's request that Chrome does not.
func (c *client) reportRequest(on *attachment, id, frame string, request any) {
	c.emit(on.id, "Network.requestWillBeSent", cdp.Object{
		"requestId": id, "loaderId": id, "frameId": frame, "type": "Document", "documentURL": "", "request": request,
		"timestamp": 0, "wallTime": time.Now().Unix(), "initiator": cdp.Object{"type": "other"},
	})
}

// endHold lets a popup run, and tells the client of each request's end that it came too late for.
func endHold(r *request, hold *desk.Hold) {
	defer r.on.popup.hold.Store(nil)
	ended := hold.Ended(r.c.ctx)
	r.c.keeper.Popups.Release(r.on.target)
	// By this answer, the client has had all that Chrome itself will tell it of them.
	if len(ended) == 0 || r.ask("Runtime.getIsolateId", nil, nil) != nil {
		return
	}
	for _, m := range ended {
		if _, missed := r.on.popup.unfinished.LoadAndDelete(requestID(m)); missed && r.c.mayUse(r.c.view(), r.on) {
			r.c.emit(r.on.id, m.Method, cdp.Params[json.RawMessage](m))
		}
	}
}

// releaseUnclaimed lets a session's popups run if none of its clients will be given them to set up.
func (c *client) releaseUnclaimed(v targets.View) {
	if slices.ContainsFunc(c.gateway.find(c.session).peers, func(p *peer) bool { return p.autoAttaches.Load() }) {
		return
	}
	for _, tab := range v.Tabs(c.session) {
		c.release(tab.ID, tab.Target)
	}
}

// release lets a page run if it is held, once its session's site rules are in force in its tab.
func (c *client) release(tab int, page string) {
	if c.keeper.Popups.Held(page) == nil {
		return
	}
	c.tasks.Go(func() {
		if c.fence.Await(c.ctx, c.session, tab) == nil {
			c.keeper.Popups.Release(page)
		}
	})
}

// heldOpener names the session's page that opened a popup, while that is held, and is otherwise "".
func (c *client) heldOpener(v targets.View, popup string) string {
	if hold := c.keeper.Popups.Held(popup); hold != nil && v.Admits(c.session, v.PlaceOf(hold.Opener())) {
		return hold.Opener()
	}
	return ""
}

// screenDownload says whether the client is to get the start of a download as it is. Chrome closes
// a popup that only downloads, at times before the client has learnt of its frame. Playwright would
// drop that download, so it is given as the opener's.
func (c *client) screenDownload(v targets.View, on *attachment, m cdp.Message) bool {
	opener := c.heldOpener(v, cdp.Params[struct{ FrameID string }](m).FrameID)
	if opener == "" || on.place.Kind != targets.Browser {
		return true
	}
	params := cdp.Params[fields](m)
	params["frameId"] = encode(opener)
	c.emit(on.id, m.Method, params)
	return false
}
