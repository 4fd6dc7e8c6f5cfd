package gateway

import (
	"encoding/json"

	"tabwarden/agent/sites/fence"
)

// backend is the Chrome that a request is for: the shared one, or its session's private one.
type backend interface {
	// isPrivate says that nothing there is the person's.
	isPrivate() bool
	// relay passes the request on. Chrome's reply goes to the client.
	relay(r *request) error
	// send makes a call of our own in the request's DevTools session, and does not wait.
	send(r *request, method string, params any)
	// askCookies makes a call for cookies in the profile that the request is for.
	askCookies(r *request, method string, params fields) (json.RawMessage, error)
	// askBrowser makes a call of our own outside any page.
	askBrowser(method string, params, result any) error
	siteRules() *fence.Fence
	// guardFiles returns once pages are kept from hidden files.
	guardFiles() error
}

// sharedBackend is a client's way to the shared Chrome.
type sharedBackend struct{ c *client }

func (sharedBackend) isPrivate() bool { return false }

func (b sharedBackend) relay(r *request) error {
	if r.stale && !b.c.mayUse(b.c.view(), r.on) {
		return errTakenBack
	}
	return b.c.chrome.Relay(b.c.ctx, int(r.id), r.session, r.method, r.params)
}

func (b sharedBackend) send(r *request, method string, params any) {
	b.c.chrome.Send(r.session, method, params)
}

func (sharedBackend) askCookies(r *request, method string, params fields) (result json.RawMessage, err error) {
	if inPage[method] != "" {
		return inProfileOrPage(r, method, params)
	}
	err = r.ask(method, params, &result)
	return result, err
}

func (b sharedBackend) askBrowser(method string, params, result any) error {
	return b.c.index.Link().Call(b.c.ctx, method, params, result)
}

func (b sharedBackend) siteRules() *fence.Fence { return b.c.fence.Fence }

func (b sharedBackend) guardFiles() error { return b.c.files.Expect(b.c.ctx, b.c.session) }
