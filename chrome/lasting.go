package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"tabwarden/chrome/cdp"
)

// Chrome sends the requests that a DevTools session has paused as soon as that session ends. So the one
// that holds writes never does: it is outside the sessions that the janitor ends, and each agent takes
// it over from the last. The janitor only has it pause no more, once the extension has had time to
// block writes in its place.
const (
	lastingFile = "lasting" // has the session's id
	pausingFile = "pausing" // has the call that makes it pause no more, for as long as it may be pausing
)

// PauseNothing are the parameters of Fetch.enable with which it pauses no new request, and lets none go.
var PauseNothing = cdp.Object{"patterns": []cdp.Object{{"urlPattern": "nothing:"}}}

// OpenLasting returns the browser session that outlives us. Closing it only stops listening to it.
func (b *Browser) OpenLasting(ctx context.Context, handle func(cdp.Message)) (*cdp.Conn, error) {
	if b.pipe == "" {
		return b.Open(ctx, handle)
	}
	earlier, _ := os.ReadFile(b.pipe.path(lastingFile)) // With none, there has been no such session.
	conn, err := b.Lasting(ctx, string(earlier), handle)
	if err != nil {
		return nil, err
	}
	params, _ := json.Marshal(PauseNothing)
	if err := errors.Join(
		os.WriteFile(b.pipe.path(lastingFile), []byte(conn.Session()), 0o600),
		os.WriteFile(b.pipe.path(pausingFile), cdp.Encode(1, conn.Session(), "Fetch.enable", params), 0o600),
	); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// stopPausing does the janitor's part, if that was killed too.
func (p Pipe) stopPausing(root *cdp.Conn) {
	if os.Remove(p.path(pausingFile)) == nil {
		session, _ := os.ReadFile(p.path(lastingFile))
		root.Send(string(session), "Fetch.enable", PauseNothing)
	}
}
