package changes

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model/web"
	"tabwarden/chrome/cdp"
)

const worldName = "tabwarden changes"

// Private is the Tracker of a private Chrome. It listens over DevTools, since that has no guard, and mostly no extension.
type Private struct {
	*Tracker
	session string
	started chan struct{} // and so conn and failure are set
	conn    *cdp.Conn
	failure error
	parts   map[string]part // by DevTools session; only the reader of events has it
}

// part is a tab, a frame in another process, or a worker.
type part struct {
	page   *Page // nil for a site's worker
	top    bool
	worker string // the site of that
}

// NewPrivate starts to follow a session's private Chrome, which lasts until life ends.
func NewPrivate(life context.Context, host Host, session string, chrome *cdp.Conn) *Private {
	w := &Private{Tracker: New(life, host), session: session, parts: map[string]part{}, started: make(chan struct{})}
	w.private = true
	w.CatchUp = func(ctx context.Context) {
		if w.Await(ctx) == nil {
			_ = w.conn.Call(ctx, "", "Browser.getVersion", nil, nil) // If it fails, there is no more to hear.
		}
	}
	go func() {
		defer close(w.started)
		w.conn, w.failure = chrome.Open(life, w.hear) // It hears nothing before its first call.
		if w.failure == nil {
			w.failure = w.conn.Call(life, "", "Target.setAutoAttach", attachTo("page", "service_worker", "shared_worker"), nil)
		}
	}()
	return w
}

// Await returns once all that a client might do would be recorded.
func (w *Private) Await(ctx context.Context) error {
	select {
	case <-w.started:
		return w.failure
	case <-ctx.Done():
		return ctx.Err()
	}
}

// attachTo does not hold new targets, since letting one go would end a client's hold too.
func attachTo(types ...string) cdp.Object {
	return cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true, "filter": targets.Only(types...)}
}

func (w *Private) hear(m cdp.Message) {
	switch on := w.parts[m.Session]; {
	case m.Method == "Target.attachedToTarget":
		event := cdp.Params[struct {
			SessionID  string
			TargetInfo cdp.Target
		}](m)
		w.setUp(on.page, event.SessionID, event.TargetInfo)
	case m.Method == "Target.detachedFromTarget":
		id := cdp.Params[struct{ SessionID string }](m).SessionID
		if gone := w.parts[id]; gone.top {
			gone.page.Close()
			maps.DeleteFunc(w.parts, func(_ string, p part) bool { return p.page == gone.page })
		}
		delete(w.parts, id)
	case strings.HasPrefix(m.Method, "Network."):
		w.hearNetwork(on, m)
	case on.page != nil:
		on.page.Hear(m)
	}
}

func (w *Private) setUp(within *Page, id string, target cdp.Target) {
	send := func(method string, params any) { w.conn.Send(id, method, params) }
	p := part{page: within, top: target.Type == "page"}
	if p.top {
		p.page = w.Watch(func() string { return w.session }, 0, target.ID, send)
	} else if within == nil {
		p.worker = web.WholeSiteOf(target.URL)
	}
	w.parts[id] = p
	send("Network.enable", cdp.Object{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1})
	if p.top || target.Type == "iframe" {
		source := Script + "({ listen: (type, listener) => addEventListener(type, listener, true) })"
		send("Page.enable", nil)
		send("Runtime.enable", nil)
		send("Runtime.addBinding", cdp.Object{"name": Binding, "executionContextName": worldName})
		send("Page.addScriptToEvaluateOnNewDocument", cdp.Object{"source": source, "worldName": worldName, "runImmediately": true})
	}
	if p.page != nil {
		send("Target.setAutoAttach", attachTo("iframe", "worker"))
	}
}

var kinds = map[string]string{"Document": document, "Ping": beacon, "CSPViolationReport": beacon}

func (w *Private) hearNetwork(on part, m cdp.Message) {
	type response struct {
		Status            int
		FromServiceWorker bool
	}
	read := cdp.Params[struct {
		RequestID, URL, Type, ErrorText string
		Request                         struct {
			Method, URL string
			Headers     struct{ Authorization string }
		}
		Response, RedirectResponse response
	}]
	begin := func(id, method, url, kind string, authorized bool) {
		sent := write{ID: id, Session: w.session, Method: method, URL: url, Kind: kind, Authorized: authorized, At: float64(time.Now().UnixMicro()) / 1000, worker: on.worker}
		if on.page != nil {
			sent.page = on.page.target
		}
		w.began(sent)
	}
	switch m.Method {
	case "Network.requestWillBeSent":
		e := read(m)
		if e.RedirectResponse.Status != 0 {
			w.ended(e.RequestID, outcome{Status: e.RedirectResponse.Status})
		}
		if strings.HasPrefix(e.Request.URL, "http") && !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, e.Request.Method) {
			begin(e.RequestID, e.Request.Method, e.Request.URL, kinds[e.Type], e.Request.Headers.Authorization != "")
		}
	case "Network.webSocketCreated":
		e := read(m)
		begin(e.RequestID, "GET", e.URL, socket, false)
	case "Network.responseReceived", "Network.webSocketHandshakeResponseReceived":
		e := read(m)
		w.ended(e.RequestID, outcome{Status: e.Response.Status, unsent: e.Response.FromServiceWorker}) // The worker tells of what it sends on.
	case "Network.loadingFailed", "Network.webSocketClosed":
		e := read(m)
		w.ended(e.RequestID, outcome{Error: cmp.Or(e.ErrorText, "no answer")})
	}
}
