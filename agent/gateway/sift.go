package gateway

import (
	"cmp"
	"strings"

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
