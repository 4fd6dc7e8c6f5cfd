// Package devport gives one command a port that looks like Chrome's own, and shows one session.
//
// The port is only a client of that session's endpoint, so it can show and do nothing that the
// gateway would not. pages.go has its /json addresses, and sockets.go its WebSockets.
package devport

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/gateway/handshake"
)

// Variable is the name of the endpoint in a command's environment.
const Variable = "TABWARDEN_ENDPOINT"

// Fill puts the endpoint in place of {endpoint} in a command. If the command has {port}, it opens
// a port, which is served until closePort is called.
func Fill(command []string, endpoint string) (filled []string, closePort func(), err error) {
	blanks, closePort := []string{"{endpoint}", endpoint}, func() {}
	if slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "{port}") }) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, fmt.Errorf("opening a port for {port}: %w", err)
		}
		p := &port{endpoint: endpoint, number: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), browserID: rand.Text()}
		blanks, closePort = append(blanks, "{port}", p.number), p.serve(listener)
	}
	replacer := strings.NewReplacer(blanks...)
	for _, word := range command {
		filled = append(filled, replacer.Replace(word))
	}
	return filled, closePort, nil
}

type port struct {
	endpoint  string
	number    string
	browserID string

	starting sync.Mutex  // held while the first listing may be opening a tab
	used     atomic.Bool // a client has listed the tabs, opened one, or opened a socket
}

func (p *port) serve(listener net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	routes := p.routes()
	var serving sync.RWMutex // Server.Close does not wait for WebSockets.
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			if err := cmp.Or(handshake.Check(r, p.number), handshake.CheckUser(r)); err != nil {
				fail(w, failure{http.StatusForbidden, err.Error()})
				return
			}
			r.URL.Path = "/" + strings.Trim(r.URL.Path, "/") // Playwright asks for /json/version/.
			routes.ServeHTTP(w, r)
		}),
	}
	var accepting sync.WaitGroup
	accepting.Go(func() { _ = server.Serve(listener) })
	return func() {
		cancel()
		_ = server.Close()
		accepting.Wait()
		serving.Lock()
		defer serving.Unlock()
	}
}

func (p *port) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"/json":                      p.linked(p.list),
		"/json/list":                 p.linked(p.list),
		"/json/version":              p.linked(p.version),
		"PUT /json/new":              p.linked(p.open),
		"/json/new":                  refuseWith(http.StatusMethodNotAllowed, "/json/new takes only PUT, as in Chrome"),
		"/json/activate/{target}":    p.linked(byTarget("Target.activateTarget", "Target activated")),
		"/json/close/{target}":       p.linked(byTarget("Target.closeTarget", "Target is closing")),
		"/json/protocol":             p.protocol,
		"/devtools/browser":          p.linked(p.browserSocket),
		"/devtools/browser/{anyone}": p.linked(p.browserSocket),
		"/devtools/page/{target}":    p.linked(p.pageSocket),
		"/":                          refuseWith(http.StatusNotFound, "this is a DevTools port: see /json/version and /json/list"),
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				fail(w, err)
			}
		})
	}
	return mux
}

// linked gives a request a connection to the gateway of its own, so that none waits for another.
func (p *port) linked(handle func(http.ResponseWriter, *http.Request, *link) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		gateway, err := dial(r.Context(), p.endpoint)
		if err != nil {
			return err
		}
		defer gateway.close()
		return handle(w, r, gateway)
	}
}

// failure is an error with an HTTP status.
type failure struct {
	status int
	text   string
}

func (f failure) Error() string { return f.text }

func refuseWith(status int, text string) func(http.ResponseWriter, *http.Request) error {
	return func(http.ResponseWriter, *http.Request) error { return failure{status, text} }
}

func fail(w http.ResponseWriter, err error) {
	f := failure{http.StatusInternalServerError, err.Error()}
	errors.As(err, &f)
	http.Error(w, "tabwarden: "+strings.TrimPrefix(f.text, "tabwarden: "), f.status)
}
