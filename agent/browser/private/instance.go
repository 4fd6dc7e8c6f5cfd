package private

import "context"

// Instance is one run of a private Chrome, for the agent's own use. Two are equal if they are the same run.
type Instance struct{ chrome *chrome }

// Instance is the Chrome that the channel leads to.
func (ch *Channel) Instance() Instance { return Instance{ch.chrome} }

// Call makes a call in a DevTools session of the agent's own, whose events go unheard.
func (i Instance) Call(ctx context.Context, session, method string, params, result any) error {
	return i.chrome.call(ctx, session, method, params, result)
}

// Folder is deleted when the Chrome ends.
func (i Instance) Folder() string { return i.chrome.folder }

// Ended is closed when it has.
func (i Instance) Ended() <-chan struct{} { return i.chrome.ended }
