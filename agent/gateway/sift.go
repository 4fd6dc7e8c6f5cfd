package gateway

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/jar"
	"tabwarden/chrome/cdp"
)

// sift returns an event as the client may have it, or nil if it may have none of it.
func (c *client) sift(on *attachment, m cdp.Message) []byte {
	isStorage := strings.HasPrefix(m.Method, "DOMStorage.")
	if !isStorage && !jar.Carries(m.Method) {
		return m.Raw
	}
	sites := c.sites()
	switch {
	case sites.Empty():
		return m.Raw
	case !isStorage:
		return on.sieve.Sift(sites, m.Method, m.Raw)
	}
	id := cdp.Params[struct {
		StorageID struct{ SecurityOrigin, StorageKey string }
	}](m).StorageID
	if sites.Data(cmp.Or(id.StorageKey, id.SecurityOrigin)).Access != access.Open {
		return nil
	}
	return m.Raw
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// siftAnswer takes the closed cookies out of a response that the client gives to an intercepted request,
// since Chrome would store them. To refuse the call would leave the request hanging.
func (r *request) siftAnswer() error {
	var (
		id      string
		headers []header
		binary  []byte
	)
	params, err := r.read(cdp.Object{"requestId": &id, "responseHeaders": &headers, "binaryResponseHeaders": &binary})
	if err != nil {
		return err
	}
	if headers == nil && bytes.Contains(bytes.ToLower(binary), []byte("set-cookie")) {
		for line := range strings.SplitSeq(strings.Trim(string(binary), "\x00"), "\x00") {
			name, value, _ := strings.Cut(line, ":")
			headers = append(headers, header{strings.TrimSpace(name), strings.TrimSpace(value)})
		}
	}
	if headers == nil {
		return nil
	}
	sites, address := r.c.sites(), r.on.sieve.Address(id)
	open := slices.DeleteFunc(headers, func(h header) bool { return !jar.HeaderIsOpen(sites, address, h.Name, h.Value) })
	if len(open) < len(headers) {
		r.note(activity.Blocked(r.c.session, r.on.place.Tab, address, "the client's own response would have set a cookie that is closed to this session"))
	}
	delete(params, "binaryResponseHeaders")
	params["responseHeaders"] = encode(open)
	r.params = encode(params)
	return nil
}
