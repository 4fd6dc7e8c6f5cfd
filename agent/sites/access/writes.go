package access

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/web"
)

// Socket stands for the method of a WebSocket's request.
const Socket = "WebSocket"

// Write is a request that may change something.
type Write struct {
	Method, URL string
	Label       string // of the control that led to it
}

// IsRead says whether a method only reads, by its name.
func IsRead(method string) bool { return method == "GET" || method == "HEAD" || method == "OPTIONS" }

// Place is a write's host and path, as `reads` has them. It is "" if the address cannot be read.
func (w Write) Place() string {
	site, _ := web.SiteOf(w.URL)
	address, err := whatwg.Parse(w.URL)
	if err != nil {
		return ""
	}
	return site + address.Pathname()
}

var recordID = regexp.MustCompile(`^(\d+|[\da-fA-F-]{16,})$`)

// Kind is what writes like this one have in common: the method, the path but for its ids, and the control.
// All of a site's WebSockets are alike, since a network rule is all that can tell them apart.
func (w Write) Kind() string {
	if w.Method == Socket {
		return Socket
	}
	_, path, _ := strings.Cut(w.Place(), "/")
	steps := strings.Split(path, "/")
	for i, step := range steps {
		steps[i] = recordID.ReplaceAllString(step, "*")
	}
	return strings.TrimSpace(fmt.Sprintf("%s /%s %s", w.Method, strings.Join(steps, "/"), w.Label))
}

// Confirms says whether the session's writes to an address's site wait for the person.
func (s Sites) Confirms(address string) bool {
	if len(s.confirm) == 0 {
		return false
	}
	host, ok := web.SiteOf(address)
	site, _ := s.confirm.covers(host)
	return !ok || site != ""
}

// Waits says whether a write of the session's must wait for the person's yes.
func (s Sites) Waits(w Write) bool {
	if IsRead(w.Method) || !s.Confirms(w.URL) {
		return false
	}
	host, _ := web.SiteOf(w.URL)
	place, kind := w.Place(), w.Kind()
	if w.Method == "POST" && (slices.Contains(s.knownReads, place) || slices.ContainsFunc(s.reads, func(read string) bool { return readCovers(read, place) })) {
		return false
	}
	return !slices.ContainsFunc(s.writeYeses, func(yes config.Yes) bool { return yes.Site == host && yes.Writes == kind })
}

// readCovers says whether an entry of `reads` covers a place, as it does the site's subdomains and the paths below its own.
func readCovers(read, place string) bool {
	site, path, _ := strings.Cut(read, "/")
	host, theirs, _ := strings.Cut(place, "/")
	return web.Covers(site, host) && strings.HasPrefix(theirs+"/", path+"/")
}
