package link

import (
	"context"

	"tabwarden/chrome/cdp"
)

// Visit is a DevTools session of our own with a target.
type Visit struct {
	link    *Link
	conn    *cdp.Conn
	session string
	listen  func(cdp.Message)
	ctx     context.Context
	cancel  context.CancelFunc
}

// Visit attaches to a target until ctx ends or Leave is called. Its events go to listen, which may
// be nil, and must not wait for a call.
func (l *Link) Visit(ctx context.Context, target string, listen func(cdp.Message)) (*Visit, error) {
	conn, err := l.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// Giving up on this call would leave a session that nobody knows of.
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
	defer cancel()
	session, err := conn.Attach(brief, target)
	if err != nil {
		return nil, err
	}
	v := &Visit{link: l, conn: conn, session: session, listen: listen}
	if listen == nil {
		v.listen = func(cdp.Message) {}
	}
	v.ctx, v.cancel = context.WithCancel(ctx)
	l.visits.Store(session, v)
	context.AfterFunc(v.ctx, func() {
		if _, attached := l.visits.LoadAndDelete(session); attached {
			conn.Detach(session)
		}
	})
	if conn.Err() != nil {
		v.end()
	}
	return v, nil
}

// Context ends with the visit: when it is left, or its target or the connection has gone.
func (v *Visit) Context() context.Context { return v.ctx }

// Leave ends the visit. Chrome then undoes all that it had set up.
func (v *Visit) Leave() { v.cancel() }

func (v *Visit) end() {
	v.link.visits.Delete(v.session)
	v.cancel()
}

// Call makes a call, and gives up when the visit ends.
func (v *Visit) Call(method string, params, result any) error {
	return v.conn.Call(v.ctx, v.session, method, params, result)
}

// Enter visits a frame that is in another process, until ctx ends, and returns the way to call it.
func (v *Visit) Enter(ctx context.Context, frame string) (func(method string, params, result any) error, error) {
	inner, err := v.link.Visit(ctx, frame, nil)
	if err != nil {
		return nil, err
	}
	return inner.Call, nil
}

// Send makes a call whose outcome does not matter.
func (v *Visit) Send(method string, params any) { v.conn.Send(v.session, method, params) }

// Evaluate runs JavaScript in the target, awaits its value and decodes it.
func (v *Visit) Evaluate(ctx context.Context, expression string, value any) error {
	return v.conn.Evaluate(ctx, v.session, expression, value)
}
