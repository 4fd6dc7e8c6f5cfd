package gateway

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// client joins a peer to a browser session of its own in the shared Chrome.
type client struct {
	*peer
	*sharedChrome
	gateway *Gateway
	chrome  *cdp.Conn

	attachments *attachments
	offers      *offers
	discoveries *discoveries
	downloads   *downloads
	private     *privateSide
	navigations sync.Map // of a func() error that says why it was ended, by callKey

	queued   atomic.Int64 // bytes, in all of its queues
	deciding sync.Mutex   // is held while what it has is made to match one view
	updating sync.Mutex   // is held while the client is told of the tabs that it has gained and lost
}

// newClient makes a client. With no shared Chrome, all of it goes to its session's private one.
func newClient(g *Gateway, p *peer, shared *sharedChrome) *client {
	c := &client{peer: p, sharedChrome: shared, gateway: g}
	c.attachments, c.offers, c.discoveries, c.downloads = newAttachments(c), newOffers(c), newDiscoveries(c), newDownloads(c)
	c.private = newPrivateSide(c, shared == nil)
	return c
}

// connect connects a peer to Chrome, and waits for Chrome if it is restarting.
func (g *Gateway) connect(request context.Context, p *peer) (*client, error) {
	ctx, cancel := context.WithTimeout(p.ctx, chromeTimeout)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	for shared := range g.shared.Follow(ctx) {
		if shared == nil || shared.life.Err() != nil {
			continue
		}
		c := newClient(g, p, shared)
		if err := c.dial(ctx); err == nil {
			return c, nil
		} else if ctx.Err() == nil && shared.life.Err() == nil {
			slog.Warn("cannot connect a client to Chrome", "session", p.session, "error", err)
		}
	}
	return nil, ctx.Err()
}

func (c *client) dial(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	if !c.index.Known(ctx).Known() {
		return ctx.Err()
	}
	c.chrome, err = c.browser.Open(ctx, c.fromChrome)
	return err
}

// serve relays until either side hangs up.
func (c *client) serve(socket *websocket.Conn) {
	c.downloads.start()
	c.tasks.Go(func() { c.read(socket, c.fromClient) })
	// Revoking has a loop to itself, since it must not wait for a client that is not reading.
	for _, follow := range []func(){c.revoke, func() { c.update() }} {
		c.tasks.Go(func() {
			for range c.index.View.Follow(c.ctx) {
				follow()
			}
		})
	}
	select {
	case <-c.ctx.Done():
	case <-c.chrome.Done():
	case <-c.life.Done():
	}
}

// leave dismisses the dialogs that the client left open, which would hang their tabs for the next
// one. Chrome undoes everything else when the connection closes.
func (c *client) leave() {
	c.hangUp()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, c.chrome.Close)()
	for _, a := range c.attachments.all() {
		if a.dialogOpen.Load() && c.mayUse(c.index.View.Get(), a) {
			_ = c.chrome.Call(ctx, a.id, "Page.handleJavaScriptDialog", cdp.Object{"accept": false}, nil)
		}
	}
	c.chrome.Close()
	<-c.chrome.Done()
	c.tasks.Wait()
	for _, key := range c.unanswered() {
		c.settle(key)
	}
}

// view returns who owns what, and waits while that is unknown. If it stays so, the client is
// disconnected and the view admits nothing.
func (c *client) view() targets.View {
	v := c.index.View.Get()
	if !v.Known() {
		ctx, cancel := context.WithTimeout(c.ctx, chromeTimeout)
		defer cancel()
		v = c.index.Known(ctx)
		if !v.Known() {
			c.hangUp()
		}
	}
	return v
}

// mayUse says whether messages may pass on a DevTools session.
func (c *client) mayUse(v targets.View, a *attachment) bool {
	return a != nil && !a.revoked.Load() && v.Admits(c.session, a.place)
}

// revoke detaches the client from all that is no longer its session's.
func (c *client) revoke() {
	c.deciding.Lock()
	defer c.deciding.Unlock()
	attached := c.attachments.all() // Listed first, so that none is judged by an older view than let it in.
	if v := c.index.View.Get(); v.Known() {
		c.attachments.revoke(v, attached)
		c.offers.withdraw(v)
	}
}

// update tells the client of what its session has gained and lost, and returns every offer.
func (c *client) update() []*offer {
	c.updating.Lock()
	defer c.updating.Unlock()
	for v := c.view(); v.Known(); v = c.view() {
		c.revoke()
		c.discoveries.announce(v)
		if made, current := c.offerIfCurrent(v); current {
			c.releaseUnclaimed(v)
			return made
		}
	}
	return nil
}

// offerIfCurrent offers what the session has in a view, unless that has changed.
func (c *client) offerIfCurrent(v targets.View) (made []*offer, current bool) {
	c.deciding.Lock()
	defer c.deciding.Unlock()
	if !c.index.View.Get().SameFor(c.session, v) {
		return nil, false
	}
	return c.offers.make(v), true
}

func (c *client) sites() access.Sites { return c.gateway.rules.Get().SitesOf(c.session) }
