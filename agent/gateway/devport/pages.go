package devport

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

const jsonType = "application/json; charset=UTF-8"

// target is what the protocol says of a target.
type target struct{ TargetID, ParentID, Type, Title, URL string }

// entry is what /json/list says of one. It has no devtoolsFrontendUrl, which is a web page.
type entry struct {
	Description string `json:"description"`
	ID          string `json:"id"`
	Parent      string `json:"parentId,omitempty"`
	Title       string `json:"title"`
	Type        string `json:"type"`
	URL         string `json:"url"`
	Socket      string `json:"webSocketDebuggerUrl"`
}

func (t target) entry(host string) entry {
	return entry{ID: t.TargetID, Parent: t.ParentID, Title: t.Title, Type: t.Type, URL: t.URL, Socket: "ws://" + host + "/devtools/page/" + t.TargetID}
}

func (p *port) version(w http.ResponseWriter, r *http.Request, gateway *link) error {
	var v struct{ Product, ProtocolVersion, UserAgent, JSVersion, Revision string }
	if err := gateway.call(r.Context(), "Browser.getVersion", nil, &v); err != nil {
		return err
	}
	return send(w, map[string]string{
		"Browser":              v.Product,
		"File-Path-Style":      "posix",
		"Protocol-Version":     v.ProtocolVersion,
		"User-Agent":           v.UserAgent,
		"V8-Version":           v.JSVersion,
		"WebKit-Version":       fmt.Sprintf("537.36 (%s)", v.Revision), // Blink has kept this number since it left WebKit.
		"webSocketDebuggerUrl": "ws://" + r.Host + "/devtools/browser/" + p.browserID,
	})
}

func (p *port) list(w http.ResponseWriter, r *http.Request, gateway *link) error {
	if err := p.offerFirstTab(r.Context(), gateway); err != nil {
		return err
	}
	targets, err := gateway.targets(r.Context(), r.URL.Query().Has("for_tab"))
	if err != nil {
		return err
	}
	entries := []entry{}
	for _, t := range targets {
		entries = append(entries, t.entry(r.Host))
	}
	return send(w, entries)
}

// offerFirstTab opens a blank tab for a client that starts by listing a session that has none.
// Chrome always starts with a tab, and chromedriver and chrome-remote-interface fail without one.
func (p *port) offerFirstTab(ctx context.Context, gateway *link) error {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.used.Load() {
		return nil
	}
	targets, err := gateway.targets(ctx, false)
	if err == nil && len(targets) == 0 {
		err = gateway.call(ctx, "Target.createTarget", cdp.Object{"url": "about:blank"}, nil)
	}
	if err == nil {
		p.used.Store(true)
	}
	return err
}

// targets lists the session's targets, with pages first, since clients take the first for a page.
func (l *link) targets(ctx context.Context, withTabs bool) ([]target, error) {
	var found struct{ TargetInfos []target }
	filter := []cdp.Object{{"type": "browser", "exclude": true}, {"type": "tab", "exclude": !withTabs}, {}}
	err := l.call(ctx, "Target.getTargets", cdp.Object{"filter": filter}, &found)
	isPage := func(t target) bool { return t.Type == "page" }
	parts := slices.DeleteFunc(slices.Clone(found.TargetInfos), isPage)
	pages := slices.DeleteFunc(found.TargetInfos, func(t target) bool { return !isPage(t) })
	return append(pages, parts...), err
}

func (p *port) open(w http.ResponseWriter, r *http.Request, gateway *link) error {
	p.used.Store(true)
	// As in Chrome, the address is the query as far as its first "&".
	address, options, _ := strings.Cut(r.URL.RawQuery, "&")
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "" {
		address = ""
	}
	var (
		opened    struct{ TargetID string }
		described struct{ TargetInfo target }
	)
	address = cmp.Or(address, "about:blank")
	params := cdp.Object{"url": address, "forTab": slices.Contains(strings.Split(options, "&"), "for_tab")}
	if err := gateway.call(r.Context(), "Target.createTarget", params, &opened); err != nil {
		return err
	}
	if err := gateway.call(r.Context(), "Target.getTargetInfo", cdp.Object{"targetId": opened.TargetID}, &described); err != nil {
		return err
	}
	described.TargetInfo.URL = cmp.Or(described.TargetInfo.URL, address) // It has none until the page arrives.
	return send(w, described.TargetInfo.entry(r.Host))
}

// byTarget makes a call about the target in the path, and answers in Chrome's words.
func byTarget(method, done string) func(http.ResponseWriter, *http.Request, *link) error {
	return func(w http.ResponseWriter, r *http.Request, gateway *link) error {
		err := gateway.call(r.Context(), method, cdp.Object{"targetId": r.PathValue("target")}, nil)
		if err == nil {
			_, _ = io.WriteString(w, done)
		}
		return err
	}
}

// protocol gets the one thing that no call tells. The gateway has it at the endpoint, over HTTP.
func (p *port) protocol(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http"+strings.TrimPrefix(p.endpoint, "ws")+"&json=protocol", nil)
	if err != nil {
		return errNoAgent
	}
	response, err := cdp.Loopback.Do(request)
	if err != nil {
		return errNoAgent
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return turnedAway(response)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return errNoAnswer
	}
	return send(w, json.RawMessage(body))
}

// send answers with JSON. It gives the length, as Chrome does, for clients that cannot read chunks.
func send(w http.ResponseWriter, value any) error {
	body, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Content-Length", fmt.Sprint(len(body)+1))
	_, _ = w.Write(append(body, '\n'))
	return nil
}
