package gateway

import (
	"slices"
	"time"

	"tabwarden/agent/desk/guard"
	"tabwarden/chrome/cdp"
)

// pressTimeout bounds how long the calls after a button's going down wait for it, on a busy page.
const pressTimeout = 500 * time.Millisecond

// shaping are the calls with which a client changes the requests of a page, and so of the tabs that it opens.
var shaping = []string{
	"Fetch.enable", "Network.setExtraHTTPHeaders", "Network.setBlockedURLs", "Network.setUserAgentOverride", "Emulation.setUserAgentOverride",
	"Network.emulateNetworkConditions", "Network.emulateNetworkConditionsByRule",
}

// noteShaping is for each call that is carried out in a tab.
func (r *request) noteShaping() {
	if slices.Contains(shaping, r.method) {
		r.on.shapes.Store(true)
	}
}

// pressKey keeps a key in its page. With a native code, Chrome would also take it as a shortcut for
// the window, and close or switch the person's tab.
func pressKey(r *request) (any, error) {
	var (
		kind string
		key  guard.Key
	)
	params, err := r.read(cdp.Object{"type": &kind, "key": &key.Name, "windowsVirtualKeyCode": &key.Code, "modifiers": &key.Modifiers, "commands": &key.Commands})
	if err != nil {
		return nil, err
	}
	if kind != "keyUp" {
		if err := r.c.keeper.Guard.BeforeKey(r.c.ctx, r.on.place.Tab, key, r.on.shapes.Load()); err != nil {
			return nil, r.refusal(err.Error())
		}
	}
	delete(params, "nativeVirtualKeyCode")
	r.params = encode(params)
	return forward(r)
}

// point lets the guard see what a click or a tap is on, between its going down and its coming up.
func point(r *request) (any, error) {
	var kind string
	if _, err := r.read(cdp.Object{"type": &kind}); err != nil {
		return nil, err
	}
	switch kind {
	case "mousePressed", "touchStart":
		landed := make(chan struct{})
		r.c.whenAnswered(r.key, func() { close(landed) })
		r.answer(forward(r))
		select {
		case <-landed:
		case <-time.After(pressTimeout):
		}
		return nil, errLater
	case "mouseReleased", "touchEnd":
		r.c.keeper.Guard.BeforeRelease(r.c.ctx, r.on.place.Tab, r.on.shapes.Load())
	}
	return forward(r)
}
