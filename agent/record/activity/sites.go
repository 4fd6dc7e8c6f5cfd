package activity

import (
	"slices"
	"strings"

	"tabwarden/agent/model/plain"
)

// Visited is the event for a page that a session's tab has gone to. A private tab's id is 0.
func Visited(session string, tab int, url string) Event {
	return Event{Session: session, Kind: "visited", Tab: tab, URL: address(url)}
}

// Blocked is the event for a request that the site rules stopped. The tab is 0 if it is not known.
func Blocked(session string, tab int, url, why string) Event {
	return Event{Session: session, Kind: "blocked", Tab: tab, URL: address(url), Why: plain.Line(why, 300)}
}

// Answered is the event for what came of asking the person for a site, such as "yes", "no" or "no answer".
func Answered(session, site, answer string) Event {
	return Event{Session: session, Kind: "answered", Site: plain.Line(site, 300), Why: plain.Line(answer, 300)}
}

// AnsweredWrite is the event for what came of asking the person about one write.
func AnsweredWrite(session string, tab int, method, url, label, answer string) Event {
	return Event{Session: session, Kind: "answered", Tab: tab, Method: plain.Line(method, 20), URL: address(url), Label: Label(label), Why: answer}
}

// Uploaded is the event for a file that a session gave to the page at url.
func Uploaded(session string, tab int, url, path string) Event {
	return Event{Session: session, Kind: "uploaded", Tab: tab, URL: address(url), Path: plain.Line(path, 4096)}
}

const siteSeparator = ", "

// Cookies is the event for one use of some sites' cookies: "read", "set" or "deleted". Most clients
// read the whole jar at once, and a line for each site would bury all else.
func Cookies(session, use string, sites ...string) Event {
	list := strings.Join(slices.Compact(slices.Sorted(slices.Values(sites))), siteSeparator)
	return Event{Session: session, Kind: "cookies", Site: plain.Line(list, 30_000), Why: use}
}

// address is what the record keeps of a URL.
func address(url string) string { return plain.Line(plain.Address(url), 300) }
