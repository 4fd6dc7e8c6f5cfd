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
func (c *client) pressKey(r *request) error {
	params, err := r.read(nil)
	if err != nil {
		return err
	}
	delete(params, "nativeVirtualKeyCode")
	r.params = encode(params)
	return c.forward(r)
}

// useMouse makes the popups of a plain click open behind. Chrome does that when the button comes up
// with Ctrl (Cmd on macOS) held, so the key is added, and behind.js hides it from the page.
func (c *client) useMouse(r *request, popupsBehind bool) error {
	var (
		kind, button string
		x, y         float64
		modifiers    int
	)
	params, err := r.read(cdp.Object{"type": &kind, "button": &button, "x": &x, "y": &y, "modifiers": &modifiers})
	if err != nil {
		return err
	}
	if !popupsBehind || button != "left" || modifiers != 0 {
		return c.forward(r)
	}
	c.mu.Lock()
	down, next := r.on.press, &press{x, y, make(chan struct{})}
	if r.on.press = nil; kind == "mousePressed" {
		r.on.press = next
	}
	c.mu.Unlock()
	bit, key := behindKey(runtime.GOOS)
	switch {
	case kind == "mousePressed":
		c.whenAnswered(r, func() { close(next.landed) })
	case kind == "mouseReleased" && down != nil && down.x == x && down.y == y && c.arm(r, down, key):
		params["modifiers"] = encode(bit)
		r.params = encode(params)
	}
	return c.forward(r)
}

// behindKey is the key that opens tabs behind: its bit in the protocol, and its name in a page.
func behindKey(goos string) (bit int, name string) {
	if goos == "darwin" {
		return 4, "Meta"
	}
	return 2, "Control"
}

// arm prepares the page for the added key, and says whether the click will be the same with it.
func (c *client) arm(r *request, down *press, key string) (safe bool) {
	ctx, cancel := context.WithTimeout(c.ctx, armPatience)
	defer cancel()
	select {
	case <-down.landed: // The press may have changed what is under the pointer.
	case <-ctx.Done():
		return false
	}
	script := fmt.Sprintf("%s(%v, %v, %q)", behindScript, down.x, down.y, key)
	return c.chrome.Evaluate(ctx, r.session, script, &safe) == nil && safe
}
