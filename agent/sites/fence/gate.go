package fence

import (
	"context"
	"crypto/rand"
	_ "embed"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"tabwarden/agent/model"
)

// maxHeader has room for the longest address that Chrome takes.
const maxHeader = 4 << 20

//go:embed gate.html
var refusalHTML string

// refusalPage does without html/template, to keep the agent within its memory.
func refusalPage(session string, why error) string {
	var lent string
	if session != "" {
		lent = "This tab is lent to the session “" + session + "”. To open the page yourself, take the tab back and reload it."
	}
	return strings.NewReplacer("WHY", html.EscapeString(why.Error()), "LENT", html.EscapeString(lent)).Replace(refusalHTML)
}

// gate is where Chrome sends a page that may not load as things stand, with the page's address as the query:
//
//	SESSION/TAB?URL      is on its way there; a private tab has no id
//	SESSION/evicted?URL  was there already
//	?URL                 is in a tab so new that it has no owner yet
//
// It only ever sends a request back to where it was going, and Chrome's rules then judge it anew. So
// nothing gets through by way of the gate, and nothing does while it is gone.
type gate struct {
	listener net.Listener
	origin   string
	path     string
	address  string

	mu          sync.Mutex
	navigations map[*Navigation]bool
}

func openGate() (*gate, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	path := "/tabwarden/" + rand.Text() + "/" // No web page can guess it, and so raise an ask.
	origin := "http://" + listener.Addr().String()
	return &gate{listener: listener, origin: origin, path: path, address: origin + path, navigations: map[*Navigation]bool{}}, nil
}

// serveGate answers until ctx ends.
func (f *Fence) serveGate(ctx context.Context) {
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Second, MaxHeaderBytes: maxHeader, Handler: http.HandlerFunc(f.answer)}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(f.gate.listener) // It ends only when it is closed.
}

func (f *Fence) answer(w http.ResponseWriter, r *http.Request) {
	rest, proven := strings.CutPrefix(r.URL.Path, f.gate.path)
	session, detail, _ := strings.Cut(rest, "/")
	tab, _ := strconv.Atoi(detail)
	if !proven || session != "" && model.CheckName(session) != nil {
		http.NotFound(w, r)
		return
	}
	ctx, address := r.Context(), r.URL.RawQuery
	_, _ = io.Copy(io.Discard, r.Body) // Chrome keeps a form's data, and sends it again.
	w.Header().Set("Cache-Control", "no-store")
	if address == "" { // This is how the extension knows that the agent is there.
		<-ctx.Done()
		return
	}
	wanted := Request{Session: session, Tab: tab, Private: f.private, URL: address, Arrived: detail == "evicted"}
	byPage := f.private && r.Header.Get("Sec-Fetch-Site") != "none" // With no tab to go by, this tells a click from a call.
	switch err := f.admitAtGate(ctx, wanted); {
	case err == nil:
		w.Header().Set("Location", address)
		w.WriteHeader(http.StatusTemporaryRedirect)
	case !wanted.Arrived && !byPage && f.gate.refuseNavigations(session, tab, err):
		w.WriteHeader(http.StatusNoContent) // The tab stays on its page.
	default:
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, refusalPage(session, err))
	}
}

func (f *Fence) admitAtGate(ctx context.Context, r Request) error {
	if r.Session == "" {
		if w := f.enforced.Get().by; w != nil {
			_ = w.Do(ctx, nil, "placeNewTabs") // Failing that, the request comes here again.
			return nil
		}
	} else if err := f.Admit(ctx, r); err != nil {
		return err
	}
	return f.await(ctx)
}

// Navigation is a client's call that loads a page. If that page is redirected to a closed site, the call
// is to fail, where a click would be shown a page that explains.
type Navigation struct {
	gate    *gate
	session string
	tab     int
	refusal error
}

// Navigating notes such a call, until its End.
func (f *Fence) Navigating(session string, tab int) *Navigation {
	n := &Navigation{gate: f.gate, session: session, tab: tab}
	f.gate.mu.Lock()
	defer f.gate.mu.Unlock()
	f.gate.navigations[n] = true
	return n
}

// End returns why the gate has turned the tab away meanwhile, or nil.
func (n *Navigation) End() error {
	n.gate.mu.Lock()
	defer n.gate.mu.Unlock()
	delete(n.gate.navigations, n)
	return n.refusal
}

// refuseNavigations says whether the tab has any.
func (g *gate) refuseNavigations(session string, tab int, why error) (found bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for n := range g.navigations {
		if n.session == session && n.tab == tab {
			n.refusal, found = why, true
		}
	}
	return found
}

func (g *gate) evictionOf(session, address string) string {
	return g.address + url.PathEscape(session) + "/evicted?" + address
}
