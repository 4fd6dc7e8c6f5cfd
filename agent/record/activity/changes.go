package activity

import (
	"strings"
	"time"

	"tabwarden/agent/model/plain"
	"tabwarden/agent/model/web"
)

const maxLabel = 100

// Label is what the record keeps of a control's name.
func Label(name string) string { return plain.Line(plain.Text(name), maxLabel) }

// Did is the event for a "click", a "choice" or "typing" on a control of the page at url.
func Did(at time.Time, session string, tab int, url, action, label string) Event {
	return Event{Time: at, Session: session, Kind: "did", Tab: tab, URL: address(url), Action: action, Label: Label(label)}
}

// Sent is the event for a write, or for a WebSocket. The caller adds what came of it and what led to it.
func Sent(at time.Time, session string, tab int, method, url string) Event {
	return Event{Time: at, Session: session, Kind: "sent", Tab: tab, Method: plain.Line(method, 20), URL: address(url)}
}

// AsTelemetry returns a sent event as one that is folded with all others like it, in any tab. Of another site's address it keeps the host.
func (e Event) AsTelemetry(otherSite bool) Event {
	e.Telemetry, e.Tab, e.Label, e.Picture = true, 0, "", 0
	if otherSite {
		e.URL = hostOnly(e.URL)
	}
	return e
}

// Downloaded is the event for a session's finished download, with the address that it came from and the name that its site gave it.
func Downloaded(session, path, url, name string) Event {
	site, _ := web.SiteOf(url)
	return Event{Session: session, Kind: "downloaded", Path: path, Site: plain.Line(site, 300), Name: plain.Line(name, 300)}
}

// IsChange says whether the event may have changed something: a write, an upload or a change to cookies.
func (e Event) IsChange() bool {
	return e.Kind == "sent" || e.Kind == "uploaded" || e.Kind == "cookies" && e.Why != "read"
}

func hostOnly(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return url
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host + "/…"
}
