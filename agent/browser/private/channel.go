package private

import (
	"context"
	"sync"

	"tabwarden/chrome/cdp"
)

// Channel is a browser session of a private Chrome, with every DevTools session that is started in it.
type Channel struct {
	// Root is the id of the browser session.
	Root string

	chrome *chrome
	inbox  *mailbox
	close  func()
}

func (c *chrome) open(ctx context.Context, release func()) (*Channel, error) {
	var attached struct{ SessionID string }
	if err := c.call(ctx, "", "Target.attachToBrowserTarget", nil, &attached); err != nil {
		return nil, err
	}
	channel := &Channel{Root: attached.SessionID, chrome: c, inbox: newMailbox()}
	channel.close = sync.OnceFunc(func() {
		channel.inbox.close()
		for session, owner := range c.channels.Range {
			if owner == channel {
				c.channels.Delete(session)
			}
		}
		c.send("", "Target.detachFromTarget", cdp.Object{"sessionId": channel.Root})
		release()
	})
	c.channels.Store(channel.Root, channel)
	select {
	case <-c.ended:
		channel.inbox.close()
	default:
	}
	return channel, nil
}

// Serve passes each event, and each reply to what was sent with Write, to handle. It returns once
// the channel has been closed, or Chrome has ended.
func (ch *Channel) Serve(handle func(cdp.Message)) {
	defer ch.Close()
	ch.inbox.deliver(func(raw []byte) {
		m, _ := cdp.Read(raw) // It has been read once already.
		handle(m)
	})
}

// Write sends a message as it is, and never waits.
func (ch *Channel) Write(raw []byte) error {
	if !ch.chrome.outbox.post(raw) {
		return ErrEnded
	}
	return nil
}

// Call makes a call in the browser session, and decodes its result unless that is nil.
func (ch *Channel) Call(ctx context.Context, method string, params, result any) error {
	return ch.chrome.call(ctx, ch.Root, method, params, result)
}

// CallIn is Call for any DevTools session of the channel.
func (ch *Channel) CallIn(ctx context.Context, session, method string, params, result any) error {
	return ch.chrome.call(ctx, session, method, params, result)
}

// Send makes a call whose outcome does not matter.
func (ch *Channel) Send(session, method string, params any) { ch.chrome.send(session, method, params) }

// ContextOf names the browser context that a target is in, or returns "".
func (ch *Channel) ContextOf(target string) string { return ch.chrome.census.contextOf(target) }

// Close ends the browser session. Chrome then undoes all that it had set up.
func (ch *Channel) Close() { ch.close() }
