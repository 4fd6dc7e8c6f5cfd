package gateway

import (
	"time"

	"tabwarden/agent/desk/quiet"
	"tabwarden/chrome/cdp"
)

// pressPatience bounds how long a button's coming up waits for its going down, on a busy page.
const pressPatience = 500 * time.Millisecond

// press is a left or middle mouse button that is down, or a finger.
type press struct {
	at     quiet.Point
	landed chan struct{}
}

// uncovered makes a call for input fail if it could not arrive.
func uncovered(do func(*request) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		if err := r.c.keeper.Quiet.Uncovered(r.c.ctx, r.on.place.Tab); err != nil {
			return nil, err
		}
		return do(r)
	}
}

// pressKey keeps a key in its page. With a native code, Chrome would also take it as a shortcut for
// the window, and close or switch the person's tab.
func pressKey(r *request) (any, error) {
	var (
		kind string
		key  quiet.Key
	)
	params, err := r.read(cdp.Object{"type": &kind, "key": &key.Name, "windowsVirtualKeyCode": &key.Code, "modifiers": &key.Modifiers, "commands": &key.Commands})
	if err != nil {
		return nil, err
	}
	if kind != "keyUp" {
		if err := r.c.keeper.Quiet.BeforeKey(r.c.ctx, r.on.place.Tab, key); err != nil {
			return nil, r.refusal(err.Error())
		}
	}
	delete(params, "nativeVirtualKeyCode")
	r.params = encode(params)
	return forward(r)
}

// useMouse makes the popups of a plain click open behind. Chrome does that when the button comes up
// with Ctrl (Cmd on macOS) held, so the key is added once the page has been made blind to it.
func useMouse(r *request) (any, error) {
	var (
		kind, button string
		at           quiet.Point
		modifiers    int
	)
	params, err := r.read(cdp.Object{"type": &kind, "button": &button, "x": &at.X, "y": &at.Y, "modifiers": &modifiers})
	if err != nil {
		return nil, err
	}
	if button != "left" && button != "middle" {
		return forward(r)
	}
	guard, down := r.c.keeper.Quiet, r.on.press
	r.on.press = nil
	switch {
	case kind == "mousePressed":
		r.notePress(at)
		guard.BeforePress(r.c.ctx, r.on.place.Tab, at)
	case kind != "mouseReleased" || down == nil || down.at != at || !down.lands(): // It is no click.
	case button == "left" && modifiers == 0:
		params["modifiers"] = encode(guard.BeforeRelease(r.c.ctx, r.on.place.Tab))
		r.params = encode(params)
	default:
		guard.BeforeOtherRelease(r.c.ctx, r.on.place.Tab)
	}
	return forward(r)
}

// touch gives the guard the time to see what a tap is about to click.
func touch(r *request) (any, error) {
	var kind string
	if _, err := r.read(cdp.Object{"type": &kind}); err != nil {
		return nil, err
	}
	down := r.on.press
	if r.on.press = nil; kind == "touchStart" {
		r.notePress(quiet.Point{})
	} else if kind == "touchEnd" && down != nil && down.lands() {
		r.c.keeper.Quiet.BeforeLift(r.c.ctx, r.on.place.Tab)
	}
	return forward(r)
}

func (r *request) notePress(at quiet.Point) {
	next := &press{at, make(chan struct{})}
	r.on.press = next
	r.c.whenAnswered(r.key, func() { close(next.landed) })
}

// lands waits for the page to have had the press, which may change what is under the pointer.
func (p *press) lands() bool {
	select {
	case <-p.landed:
		return true
	case <-time.After(pressPatience):
		return false
	}
}
