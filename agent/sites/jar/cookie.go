// Package jar decides which of the profile's cookies a session may see, set and delete. It does no I/O.
package jar

import (
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
)

// Cookie is a cookie as Chrome lists it, or as a call names it.
type Cookie struct {
	Name      string     `json:"name"`
	Value     string     `json:"value"`
	URL       string     `json:"url"` // stands for Domain if that is ""
	Domain    string     `json:"domain"`
	Path      string     `json:"path"`
	Expires   *float64   `json:"expires"` // in seconds since 1970; with none, or below 0, it lasts until Chrome ends
	Partition *Partition `json:"partitionKey"`
}

// Partition is the site in whose pages alone a cookie is used.
type Partition struct {
	TopLevelSite string `json:"topLevelSite"`
}

// Host is the cookie's domain as Chrome would read it, with no dot in front, or "".
func (c Cookie) Host() string {
	address := c.URL
	if c.Domain != "" {
		address = "http://" + strings.TrimPrefix(c.Domain, ".") + "/"
	}
	host, _ := web.SiteOf(address)
	return host
}

// Under decides whether a session with these rules may read and write the cookie.
func (c Cookie) Under(sites access.Sites) access.Decision {
	decision := sites.Page(c.URL)
	if c.Domain != "" || c.URL == "" {
		decision = sites.Cookie(c.Domain)
	}
	if c.Partition != nil && decision.Access == access.Open {
		return sites.Partition(c.Partition.TopLevelSite)
	}
	return decision
}

// OpenUnder says whether a session with these rules may read and write the cookie.
func (c Cookie) OpenUnder(sites access.Sites) bool { return c.Under(sites).Access == access.Open }

// shortLife is the life below which setting a cookie is only a slow way to delete it.
const shortLife = time.Minute

// ExpiredBy says whether the cookie is gone at a time.
func (c Cookie) ExpiredBy(t time.Time) bool {
	return c.Expires != nil && *c.Expires >= 0 && *c.Expires <= float64(t.Unix())
}

// spoils says whether writing the cookie does away with an old one: by expiring it, at once or all but, or by emptying it.
func (c Cookie) spoils(old Cookie, now time.Time) bool {
	soon := now.Add(shortLife)
	return c.ExpiredBy(now) || c.ExpiredBy(soon) && !old.ExpiredBy(soon) || c.Value == "" && old.Value != ""
}

// replaces says whether writing the cookie might reach one in the jar.
func (c Cookie) replaces(old Cookie) bool {
	return c.Name == old.Name && (c.Path == "" || c.Path == old.Path) && (c.Partition == nil) == (old.Partition == nil) && c.Host() == old.Host()
}

// registered is the widest domain that a host can share cookies with.
func registered(host string) string {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return host
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// Around decides on all the cookies that an address may be sent, for when they cannot be told apart.
func Around(sites access.Sites, address string) access.Decision {
	if decision := sites.Page(address); decision.Access != access.Open {
		return decision
	}
	host, _ := web.SiteOf(address)
	if host == "" || host == web.Files {
		return access.Decision{Access: access.Open}
	}
	return sites.Cookie("." + registered(host))
}
