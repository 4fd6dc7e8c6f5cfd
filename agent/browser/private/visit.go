package private

import (
	"context"

	"tabwarden/chrome/cdp"
)

// Visit is a DevTools session of the agent's own with a private tab.
type Visit struct {
	ctx     context.Context
	chrome  *chrome
	session string
}

// Visit attaches to a session's private tab until ctx ends. It neither starts that Chrome nor keeps
// it running. The tab's events go to listen, which must not wait for a call.
func (p *Pool) Visit(ctx context.Context, session, target string, listen func(cdp.Message)) (*Visit, error) {
	c := p.chromes()[session]
	if c == nil {
		return nil, ErrEnded
	}
	channel, err := c.open(ctx, func() {})
	if err != nil {
		return nil, err
	}
	ctx, leave := context.WithCancel(ctx)
	context.AfterFunc(ctx, channel.Close)
	go func() {
		defer leave()
		channel.Serve(func(event cdp.Message) {
			if event.Session != channel.Root {
				listen(event)
			} else if event.Method == "Target.detachedFromTarget" {
				leave()
			}
		})
	}()
	var attached struct{ SessionID string }
	if err := channel.Call(ctx, "Target.attachToTarget", cdp.Object{"targetId": target, "flatten": true}, &attached); err != nil {
		leave()
		return nil, err
	}
	return &Visit{ctx, c, attached.SessionID}, nil
}

// Context ends with the visit, as when the tab or its Chrome has gone.
func (v *Visit) Context() context.Context { return v.ctx }

// Call makes a call, and gives up when the visit ends.
func (v *Visit) Call(method string, params, result any) error {
	return v.chrome.call(v.ctx, v.session, method, params, result)
}

// Send makes a call whose outcome does not matter.
func (v *Visit) Send(method string, params any) { v.chrome.send(v.session, method, params) }
