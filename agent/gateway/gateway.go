// Package gateway is the DevTools endpoint that shows a session only its own tabs.
//
// It admits clients, and relays their messages. Each client gets its own connection to Chrome, so
// Chrome cleans up after it and no client can stall another. Package policy says what may be done
// with a call, and package targets whose a target is. requests.go carries out what a client sends,
// and events.go screens what Chrome sends back. A request goes to one backend, the shared Chrome or a
// private one, after a nameCheck and a siteCheck.
package gateway

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/jar"
	"tabwarden/agent/sites/mover"
)

const (
	maxClients = 256
	maxPending = 10_000    // calls of one client that await a reply
	maxMessage = 100 << 20 // from a client; Chrome itself takes no more
	maxQueued  = 256 << 20 // bytes of one client's calls that have yet to be passed on

	chromeTimeout = 25 * time.Second // for Chrome or the extension to come back; clients give up at 30 s
	writeTimeout  = 30 * time.Second // for a client to take a message
	pingTimeout   = 3 * time.Second
)

// Gateway serves the endpoints of every session. Set its fields, and those of its parts, before use.
type Gateway struct {
	Registry
	Files

	// OnActivity, if set, gets what belongs in the activity record. It must not wait.
	OnActivity func(events ...activity.Event)
	// AskSite waits for the person's answer, until ctx ends. A yes is in the rules before it returns.
	AskSite func(ctx context.Context, session, site string) (yes bool)
	// AskWrite waits in the same way, for the answer to one write.
	AskWrite func(ctx context.Context, write access.Write, ask model.Ask) (yes bool)
	// Route, if set, names the gateway, of whichever profile, that is to take a client that Serve has admitted. It may wait.
	Route func(context.Context, Pass) (*Gateway, error)
	// FenceFaults is set whenever FenceProblems has changed.
	FenceFaults latest.Value[struct{}]

	// Changes is where the sessions' clicks and writes are recorded.
	Changes changes.Host

	// Mover moves the sessions' downloads.
	Mover mover.Mover
	// Private runs the sessions' private Chromes.
	Private private.Pool

	rules  latest.Value[access.Rules]
	shared latest.Value[*sharedChrome]
	makers jar.Makers

	privateChromes privateChromes
}

// SetRules replaces the rules.
func (g *Gateway) SetRules(rules access.Rules) {
	g.rules.Set(rules)
	g.refreshGuard()
}

// Serve answers on a loopback listener until ctx ends, and returns once every client has gone.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	var serving sync.RWMutex // Server.Close does not wait for WebSockets.
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			to := g
			pass, err := admit(r, port, g.rules.Get().Secret)
			if err == nil && g.Route != nil {
				to, err = g.Route(r.Context(), pass)
			}
			switch {
			case err != nil:
				http.Error(w, "tabwarden: "+err.Error(), http.StatusForbidden)
			case wantsSchema(r):
				to.serveSchema(w, r)
			default:
				to.accept(ctx, w, r, pass.Session)
			}
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(listener)
	if ctx.Err() != nil {
		serving.Lock()
		defer serving.Unlock()
		g.Private.Close()
		return nil
	}
	return err
}

func (g *Gateway) accept(ctx context.Context, w http.ResponseWriter, r *http.Request, session string) {
	p := newPeer(ctx, session)
	defer p.hangUp()
	added := g.add(p)
	if !added {
		http.Error(w, fmt.Sprintf("tabwarden: %d clients are connected, which is the limit: close some", maxClients), http.StatusServiceUnavailable)
		return
	}
	g.refreshGuard()
	defer g.refreshGuard()
	defer g.remove(p)
	g.dropSuspended(session)
	if r.URL.Query().Has(privateKey) {
		g.acceptPrivate(w, r, p)
		return
	}
	c, err := g.connect(r.Context(), p)
	if err != nil {
		http.Error(w, "tabwarden: Chrome or its extension is not ready: see `tabwarden status`", http.StatusServiceUnavailable)
		return
	}
	defer c.leave()
	p.upgrade(w, r, c.serve)
}

func (g *Gateway) acceptPrivate(w http.ResponseWriter, r *http.Request, p *peer) {
	c := newClient(g, p, nil)
	defer c.tasks.Wait()
	defer c.hangUp()
	if _, err := c.private.connect(r.Context(), c.attachments.find("")); err != nil {
		http.Error(w, "tabwarden: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	p.upgrade(w, r, func(socket *websocket.Conn) { c.read(socket, c.fromClient) })
}

func (g *Gateway) record(event activity.Event) {
	if g.OnActivity != nil {
		g.OnActivity(event)
	}
}

func (g *Gateway) noteRefusal(session, method, why string) {
	g.record(activity.Refusal(session, method, why))
}
