// Package gateway is the DevTools endpoint that shows a session only its own tabs.
//
// Each client gets its own connection to Chrome, so Chrome cleans up after it and no client can
// stall another. calls.go handles what a client sends, by the table in policy.go, and events.go
// what Chrome sends back.
package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"tabwarden/agent/latest"
	"tabwarden/agent/owner"
	"tabwarden/chrome/cdp"
)

const (
	maxClients = 256
	maxPending = 10_000    // calls of one client that await a reply
	maxMessage = 100 << 20 // from a client; Chrome itself takes no more

	chromePatience = 25 * time.Second // for Chrome or the extension to come back; clients give up at 30 s
	writePatience  = 30 * time.Second // for a client to take a message
	pingPatience   = 3 * time.Second
)

// Endpoint is the address at which a session's clients connect.
func Endpoint(port int, secret, session string) string {
	// Playwright leaves the query out of its logs and errors.
	return fmt.Sprintf("ws://127.0.0.1:%d/session/%s?token=%s", port, url.PathEscape(session), Token(secret, session))
}

// Token is the part of an endpoint that proves the right to its session.
func Token(secret, session string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(session))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Rules are the person's choices, which may change while clients are connected.
type Rules struct {
	Secret       string
	Allow        []string // which of Allowances are granted
	PopupsBehind bool
	PausedAll    bool
	Paused       []string
}

// Gateway serves the endpoints of every session.
type Gateway struct {
	// OnClients is called when a client of the session has come or gone.
	OnClients func(session string)
	// OnRefusal is called for each call that is refused.
	OnRefusal func(session, method, why string)

	rules latest.Value[Rules]
	view  latest.Value[view]
	moves moves

	mu      sync.Mutex
	clients []*client
}

// SetRules replaces the rules.
func (g *Gateway) SetRules(rules Rules) { g.rules.Set(rules) }

// Clients counts the connected clients of each session.
func (g *Gateway) Clients() map[string]int {
	g.mu.Lock()
	defer g.mu.Unlock()
	counts := map[string]int{}
	for _, c := range g.clients {
		counts[c.session]++
	}
	return counts
}

// LastUsed is the tab that a session's clients last acted in, or 0.
func (g *Gateway) LastUsed(session string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range slices.Backward(g.clients) {
		if tab := c.lastUsed.Load(); c.session == session && tab != 0 {
			return int(tab)
		}
	}
	return 0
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
			if session, err := admit(r, port, g.rules.Get().Secret); err != nil {
				http.Error(w, "tabwarden: "+err.Error(), http.StatusForbidden)
			} else {
				g.accept(ctx, w, r, session)
			}
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(cdp.QuickListener(listener))
	if ctx.Err() != nil {
		serving.Lock()
		defer serving.Unlock()
		return nil
	}
	return err
}

type denial string

func (d denial) Error() string { return string(d) }

// admit names the session that a request has the right to.
func admit(r *http.Request, port, secret string) (string, error) {
	if _, fromPage := r.Header["Origin"]; fromPage {
		return "", denial("web pages may not connect: send no Origin header")
	}
	if r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port {
		return "", denial("unexpected Host header: connect to 127.0.0.1:" + port)
	}
	session, named := strings.CutPrefix(r.URL.Path, "/session/")
	proven := hmac.Equal([]byte(r.URL.Query().Get("token")), []byte(Token(secret, session)))
	if !named || !proven || secret == "" || owner.CheckName(session) != nil {
		return "", denial("missing or wrong token: use the address that `tabwarden endpoint` prints")
	}
	return session, nil
}

func (g *Gateway) accept(ctx context.Context, w http.ResponseWriter, r *http.Request, session string) {
	c := newClient(ctx, g, session)
	defer c.hangUp()
	if !g.enrol(c) {
		http.Error(w, fmt.Sprintf("tabwarden: %d clients are connected, which is the limit: close some", maxClients), http.StatusServiceUnavailable)
		return
	}
	defer g.dismiss(c)
	g.dropSuspended(c)
	if err := c.dial(r.Context()); err != nil {
		http.Error(w, "tabwarden: Chrome or its extension is not ready: see `tabwarden status`", http.StatusServiceUnavailable)
		return
	}
	defer c.leaveChrome()
	socket, err := websocket.Accept(w, r, nil)
	if err == nil {
		c.serve(socket)
	}
}

func (g *Gateway) enrol(c *client) bool {
	g.mu.Lock()
	room := len(g.clients) < maxClients
	if room {
		g.clients = append(g.clients, c)
	}
	g.mu.Unlock()
	if room {
		g.OnClients(c.session)
	}
	return room
}

func (g *Gateway) dismiss(c *client) {
	g.mu.Lock()
	g.clients = slices.DeleteFunc(g.clients, func(other *client) bool { return other == c })
	g.mu.Unlock()
	close(c.gone)
	g.OnClients(c.session)
}

// dropSuspended disconnects the session's other clients if they no longer answer. Their open
// dialogs and intercepted requests would hang the tabs for the newcomer.
func (g *Gateway) dropSuspended(newcomer *client) {
	g.mu.Lock()
	clients := slices.Clone(g.clients)
	g.mu.Unlock()
	var checks sync.WaitGroup
	for _, c := range clients {
		if c.session == newcomer.session && c.socket.Load() != nil {
			checks.Go(func() {
				ctx, cancel := context.WithTimeout(c.ctx, pingPatience)
				defer cancel()
				if c.socket.Load().Ping(ctx) != nil {
					c.hangUp()
					<-c.gone
				}
			})
		}
	}
	checks.Wait()
}
