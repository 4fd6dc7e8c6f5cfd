package jar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	"tabwarden/agent/sites/access"
)

// A page may load from a site whose cookies are closed to the session, as one outside `only` is, and
// a parent domain's cookie goes to an open subdomain too. Chrome reports those cookies in its events.

type object = map[string]any

// carriers are the events that can hold a cookie's value, each with a way to take the closed ones out.
var carriers = map[string]func(*Sieve, access.Sites, object){
	"Network.requestWillBeSentExtraInfo":         (*Sieve).request,
	"Network.responseReceivedExtraInfo":          (*Sieve).response,
	"Network.responseReceivedEarlyHints":         (*Sieve).response,
	"Network.webSocketWillSendHandshakeRequest":  (*Sieve).handshake,
	"Network.webSocketHandshakeResponseReceived": (*Sieve).handshake,
	"Fetch.requestPaused":                        (*Sieve).paused,
	"Fetch.authRequired":                         (*Sieve).paused,
	"Audits.issueAdded":                          (*Sieve).issue,
}

// Carries says whether an event can hold a cookie's value.
func Carries(method string) bool { return carriers[method] != nil }

// maxRequests is how many requests may be under way in one DevTools session, at least, before
// the responses to the oldest lose their cookies.
const maxRequests = 2000

// Sieve takes closed cookies out of the events of one DevTools session, in the order in which they come.
type Sieve struct {
	mu           sync.Mutex
	newer, older map[string]string // the address of each request, by id, since its response has none
}

// Sift returns an event that Carries cookies without those that are closed, or nil if it cannot be read.
func (s *Sieve) Sift(sites access.Sites, method string, raw []byte) []byte {
	if s.isClean(sites, method, raw) {
		return raw
	}
	var event struct {
		Method  string `json:"method"`
		Params  object `json:"params"`
		Session string `json:"sessionId,omitempty"`
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&event) != nil || event.Params == nil {
		return nil
	}
	carriers[method](s, sites, event.Params)
	raw, _ = json.Marshal(event) // It came from JSON.
	return raw
}

// request knows the domain of each cookie that was sent.
func (s *Sieve) request(sites access.Sites, params object) {
	headers := at[object](params, "headers")
	address := s.remember(at[string](params, "requestId"), addressIn(headers))
	var sent []string
	closed := keep(params, "associatedCookies", func(entry object) bool {
		cookie := cookieIn(entry)
		open := cookie.OpenUnder(sites)
		if open && len(at[[]any](entry, "blockedReasons")) == 0 {
			sent = append(sent, strings.TrimPrefix(cookie.Name+"="+cookie.Value, "="))
		}
		return open
	})
	if closed || Around(sites, address).Access != access.Open {
		editHeader(headers, "cookie", func(string) string { return strings.Join(sent, "; ") })
	}
}

func (s *Sieve) response(sites access.Sites, params object) {
	address := s.Address(at[string](params, "requestId"))
	for _, list := range []string{"blockedCookies", "exemptedCookies"} {
		keep(params, list, func(entry object) bool { return lineIsOpen(sites, address, at[string](entry, "cookieLine")) })
	}
	siftResponse(sites, address, params)
}

// handshake sifts either half of a WebSocket's.
func (s *Sieve) handshake(sites access.Sites, params object) {
	response := at[object](params, "response")
	sent := at[object](response, "requestHeaders")
	if response == nil {
		sent = at[object](at[object](params, "request"), "headers")
	}
	address := s.remember(at[string](params, "requestId"), addressIn(sent))
	if siftRequest(sites, address, sent) {
		delete(response, "requestHeadersText")
	}
	siftResponse(sites, address, response)
}

func (s *Sieve) paused(sites access.Sites, params object) {
	request := at[object](params, "request")
	address := s.remember(at[string](params, "requestId"), at[string](request, "url"))
	siftRequest(sites, address, at[object](request, "headers"))
	keep(params, "responseHeaders", func(header object) bool {
		return HeaderIsOpen(sites, address, at[string](header, "name"), at[string](header, "value"))
	})
}

func (*Sieve) issue(sites access.Sites, params object) {
	details := at[object](at[object](at[object](params, "issue"), "details"), "cookieIssueDetails")
	if line := at[string](details, "rawCookieLine"); !lineIsOpen(sites, at[string](details, "cookieUrl"), line) {
		delete(details, "rawCookieLine")
	}
}

// addressIn is where a request with these headers went, or "".
func addressIn(headers object) string {
	for name := range headers {
		if namesHost(name) {
			return addressOf(at[string](headers, name))
		}
	}
	return ""
}

func namesHost(header string) bool {
	return header == ":authority" || strings.EqualFold(header, "host")
}

func addressOf(host string) string { return "http://" + host + "/" }

// Address is where a request went, or "" if the sieve has not seen it lately.
func (s *Sieve) Address(requestID string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.newer[requestID], s.older[requestID])
}

// remember notes where a request went, and returns that address.
func (s *Sieve) remember(id, address string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newer == nil || len(s.newer) >= maxRequests {
		s.newer, s.older = map[string]string{}, s.newer
	}
	s.newer[strings.Clone(id)] = address // The id may be a part of its whole event.
	delete(s.older, id)
	return address
}

// siftRequest drops the Cookie header, which names no domains, if any cookie in it may be closed.
func siftRequest(sites access.Sites, address string, headers object) (dropped bool) {
	if address != "" && Around(sites, address).Access == access.Open {
		return false
	}
	return editHeader(headers, "cookie", func(string) string { return "" })
}

func siftResponse(sites access.Sites, address string, response object) {
	changed := editHeader(at[object](response, "headers"), "set-cookie", func(lines string) string {
		closed := func(line string) bool { return !lineIsOpen(sites, address, line) }
		return strings.Join(slices.DeleteFunc(strings.Split(lines, "\n"), closed), "\n")
	})
	if changed {
		delete(response, "headersText")
	}
}

// HeaderIsOpen says whether a header of a response from an address sets no closed cookie.
func HeaderIsOpen(sites access.Sites, address, name, value string) bool {
	return !strings.EqualFold(name, "set-cookie") || lineIsOpen(sites, address, value)
}

// lineIsOpen decides on a Set-Cookie line from an address, which is "" if it is not known.
func lineIsOpen(sites access.Sites, address, line string) bool {
	switch cookie, err := http.ParseSetCookie(line); {
	case address == "":
		return false
	case err != nil || len(cookie.Unparsed) > 0: // Chrome takes lines that the standard does not.
		return Around(sites, address).Access == access.Open
	case cookie.Domain != "" && !(Cookie{Domain: "." + strings.TrimPrefix(cookie.Domain, ".")}).OpenUnder(sites):
		return false
	}
	return Cookie{URL: address}.OpenUnder(sites)
}

func cookieIn(entry object) Cookie {
	fields := at[object](entry, "cookie")
	cookie := Cookie{Name: at[string](fields, "name"), Value: at[string](fields, "value"), Domain: at[string](fields, "domain")}
	if key := at[object](fields, "partitionKey"); key != nil {
		cookie.Partition = &Partition{at[string](key, "topLevelSite")}
	}
	return cookie
}

// at is a field of an object, or the zero value if it has none of that type.
func at[T any](in object, key string) T {
	value, _ := in[key].(T)
	return value
}

// keep leaves in a list only the objects that pass.
func keep(in object, key string, passes func(object) bool) (changed bool) {
	all := at[[]any](in, key)
	kept := slices.DeleteFunc(all, func(entry any) bool {
		fields, _ := entry.(object)
		return !passes(fields)
	})
	if changed = len(kept) < len(all); changed {
		in[key] = kept
	}
	return changed
}

// editHeader changes a header, in whichever case it is written, and drops it if nothing is left.
func editHeader(headers object, name string, edit func(string) string) (changed bool) {
	for key := range headers {
		if old := at[string](headers, key); strings.EqualFold(key, name) {
			value := edit(old)
			if headers[key], changed = value, changed || value != old; value == "" {
				delete(headers, key)
			}
		}
	}
	return changed
}
