// Package viewer lets the person see a session's tab, and work in it, from somewhere else.
package viewer

import (
	"context"

	"tabwarden/chrome/cdp"
)

// Page is a DevTools session of the agent's own with a session's tab.
type Page interface {
	// Context ends when the tab has gone, or is no longer that session's.
	Context() context.Context
	Call(method string, params, result any) error
	// Send makes a call whose outcome does not matter.
	Send(method string, params any)
	// Enter returns the way to call a frame that is in another process, until ctx ends.
	Enter(ctx context.Context, frame string) (Caller, error)
}

// Caller makes a call, and decodes its result unless that is nil.
type Caller = func(method string, params, result any) error

// Opener attaches to one tab until ctx ends. With awake, the tab works as it does for a client. Its
// events go to listen, which must not wait for a call, or keep their bytes.
type Opener func(ctx context.Context, awake bool, listen func(cdp.Message)) (Page, error)

// Screenshot is what a page shows, as "png" or "jpeg".
func Screenshot(page Page, format string) ([]byte, error) {
	var shot struct{ Data []byte }
	if err := page.Call("Page.captureScreenshot", cdp.Object{"format": format}, &shot); err != nil {
		return nil, err
	}
	return shot.Data, page.Context().Err()
}
