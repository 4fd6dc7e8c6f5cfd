package gateway

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"sync/atomic"

	"tabwarden/agent/desk/guard"
	"tabwarden/chrome/cdp"
)

// leaving is a DevTools session's part in "Leave site?", which the guard answers before the client can.
type leaving struct {
	navigation atomic.Pointer[navigation] // the client's latest Page.navigate
	closed     chan<- json.RawMessage     // takes the end of Chrome's question; only the reader of events has it
}

type navigation struct {
	*request
	departure *guard.Departure
}

// screenDialog notes a dialog's opening or closing, and says whether the client is to get the event as it is.
func screenDialog(c *client, on *attachment, m cdp.Message) bool {
	opening := m.Method == "Page.javascriptDialogOpening"
	on.dialogOpen.Store(opening)
	switch {
	case !opening && on.leaving.closed != nil:
		on.leaving.closed <- cdp.Params[json.RawMessage](m)
		on.leaving.closed = nil
	case opening && cdp.Params[struct{ Type string }](m).Type == "beforeunload":
		closed, question := make(chan json.RawMessage, 1), cdp.Params[json.RawMessage](m)
		on.leaving.closed = closed
		c.tasks.Go(func() { c.askToLeave(on, question, closed) })
	default:
		return true
	}
	return false
}

// askToLeave shows the client "Leave site?" for as long as it can be answered, in Chrome or in the guard.
func (c *client) askToLeave(on *attachment, question json.RawMessage, closed <-chan json.RawMessage) {
	emit := func(method string, params any) {
		if c.mayUse(c.view(), on) {
			c.emit(on.id, method, params)
		}
	}
	departure := c.keeper.Guard.Objected(c.ctx, on.place.Tab)
	if departure != nil && !departure.Asking() {
		return // The client has said yes already.
	}
	emit("Page.javascriptDialogOpening", question)
	var end fields
	select {
	case raw := <-closed:
		_ = json.Unmarshal(raw, &end) // It is Chrome's own object.
	case <-c.ctx.Done():
		return
	}
	if departure != nil {
		end["result"] = encode(departure.Accepted(c.ctx))
	}
	emit("Page.javascriptDialogClosed", end)
}

func answerDialog(r *request) (any, error) {
	var accept bool
	if _, err := r.read(cdp.Object{"accept": &accept}); err != nil {
		return nil, err
	}
	departure, err := r.c.keeper.Guard.Answer(r.c.ctx, r.on.place.Tab, accept)
	if departure == nil {
		return forward(r)
	}
	if err != nil {
		r.reportAbort(departure, err)
	}
	return nil, err
}

// reportAbort ends a navigation in the client's eyes. After a yes, Playwright does nothing more in the page until then.
func (r *request) reportAbort(d *guard.Departure, why error) {
	id := rand.Text()
	r.c.reportRequest(r.on, id, d.Frame, cdp.Object{"url": d.URL, "method": "POST", "headers": cdp.Object{}})
	r.c.emit(r.on.id, "Network.loadingFailed", cdp.Object{"requestId": id, "type": "Document", "timestamp": 0, "canceled": true, "errorText": "net::ERR_ABORTED: " + why.Error()})
}

func navigate(r *request) (any, error) {
	var address, frame string
	if _, err := r.read(cdp.Object{"url": &address, "frameId": &frame}); err != nil {
		return nil, err
	}
	departure, err := r.c.keeper.Guard.BeforeNavigate(r.on.place.Tab, cmp.Or(frame, r.on.target), address)
	if err != nil {
		return nil, err
	}
	r.on.leaving.navigation.Store(&navigation{r, departure})
	return forward(r)
}

// holdsNavigation says whether a reply must wait, since the guard's no may have aborted its navigation.
// If the client then accepts, Chrome gets the call again.
func holdsNavigation(on *attachment, key callKey, reply cdp.Message) bool {
	n := on.leaving.navigation.Load()
	if n == nil || n.key != key || !on.leaving.navigation.CompareAndSwap(n, nil) || !bytes.Contains(reply.Raw, []byte("net::ERR_ABORTED")) {
		return false
	}
	raw := bytes.Clone(reply.Raw)
	n.c.tasks.Go(func() {
		n.c.keeper.Guard.CatchUp(n.c.ctx)
		if n.departure.Accepted(n.c.ctx) {
			n.answer(forward(n.request))
		} else if n.c.settle(key) {
			n.c.write(raw)
		}
	})
	return true
}

func closePage(r *request) (any, error) {
	r.c.keeper.Guard.BeforeClose(r.on.place.Tab)
	return forward(r)
}

// standIn passes on a call with which a client starts or stops answering in the person's place.
func standIn(r *request) (any, error) {
	what, itself := "passkey", r.method == "WebAuthn.enable"
	if r.method == "Page.setInterceptFileChooserDialog" {
		what = "file"
		if _, err := r.read(cdp.Object{"enabled": &itself}); err != nil {
			return nil, err
		}
	}
	r.c.keeper.Guard.StandsIn(r.c.ctx, r.on.place.Tab, what, itself)
	return forward(r)
}
