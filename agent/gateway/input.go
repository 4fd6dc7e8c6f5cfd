package gateway

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"time"

	"tabwarden/chrome/cdp"
)

//go:embed behind.js
var behindScript string

// armPatience bounds what opening popups behind can add to a click on a busy page.
const armPatience = 500 * time.Millisecond

// press is a left mouse button that is down.
type press struct {
	x, y   float64
	landed chan struct{}
}

// pressKey keeps a key in its page. With a native code, Chrome would also take it as a shortcut for
// the window, and close or switch the person's tab.
func pressKey(r *request) (any, error) {
	params, err := r.read(nil)
	if err != nil {
		return nil, err
	}
	delete(params, "nativeVirtualKeyCode")
	r.params = encode(params)
	return forward(r)
}

// useMouse makes the popups of a plain click open behind. Chrome does that when the button comes up
// with Ctrl (Cmd on macOS) held, so the key is added, and behind.js hides it from the page.
func useMouse(r *request) (any, error) {
	var (
		kind, button string
		x, y         float64
		modifiers    int
	)
	params, err := r.read(cdp.Object{"type": &kind, "button": &button, "x": &x, "y": &y, "modifiers": &modifiers})
	if err != nil {
		return nil, err
	}
	if !r.c.gateway.rules.Get().PopupsBehind || button != "left" || modifiers != 0 {
		return forward(r)
	}
	down, next := r.on.press, &press{x, y, make(chan struct{})}
	if r.on.press = nil; kind == "mousePressed" {
		r.on.press = next
	}
	bit, key := behindKey(runtime.GOOS)
	switch {
	case kind == "mousePressed":
		r.c.whenAnswered(r.key, func() { close(next.landed) })
	case kind == "mouseReleased" && down != nil && down.x == x && down.y == y && arm(r, down, key):
		params["modifiers"] = encode(bit)
		r.params = encode(params)
	}
	return forward(r)
}

// behindKey is the key that opens tabs behind: its bit in the protocol, and its name in a page.
func behindKey(goos string) (bit int, name string) {
	if goos == "darwin" {
		return 4, "Meta"
	}
	return 2, "Control"
}

// arm prepares the page for the added key, and says whether the click will be the same with it.
func arm(r *request, down *press, key string) (safe bool) {
	ctx, cancel := context.WithTimeout(r.c.ctx, armPatience)
	defer cancel()
	select {
	case <-down.landed: // The press may have changed what is under the pointer.
	case <-ctx.Done():
		return false
	}
	script := fmt.Sprintf("%s(%v, %v, %q)", behindScript, down.x, down.y, key)
	return r.c.chrome.Evaluate(ctx, r.session, script, &safe) == nil && safe
}
