package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/web"
)

// Access is how a session stands with a site. The zero Access is closed.
type Access int

// The kinds of access, from the least to the most.
const (
	Closed Access = iota
	Ask           // closed until the person says yes
	Open
)

func (a Access) String() string { return [...]string{"closed", "ask", "open"}[a] }

// Decision is a session's access to a site, and the rule that gives it.
type Decision struct {
	Access Access
	Site   string // as the rule has it, or else the address's own; this is the site to ask for
	Rule   string // such as `deny = "bank.example" under [sites]`; "" if no rule has a say
}

// Why names the site and the rule, for an error.
func (d Decision) Why() string {
	switch {
	case d.Access == Closed:
		return fmt.Sprintf("%s is closed to this session by %s", d.Site, d.Rule)
	case d.Access == Ask:
		return fmt.Sprintf("%s needs the person's yes, by %s", d.Site, d.Rule)
	case d.Rule == "":
		return "no rule keeps this session from " + cmp.Or(d.Site, "an address that has no site")
	}
	return fmt.Sprintf("%s is open to this session by %s", d.Site, d.Rule)
}

// Sites are the site rules of one session. Deny wins, then only, then ask. The zero Sites has no rules.
type Sites struct {
	deny, ask, only siteSets
	granted         siteSet
	unknown         bool

	confirm           siteSets
	reads, knownReads []string
	writeYeses        []config.Yes
}

// Empty says that there are no rules, so that every site is open.
func (s Sites) Empty() bool {
	return !s.unknown && len(s.deny)+len(s.ask)+len(s.only)+len(s.confirm) == 0
}

// AllClosed says that the rules cannot be read, so that every site is closed, whatever the lists say.
func (s Sites) AllClosed() bool { return s.unknown }

// Deny lists the sites that are closed. Like the other lists, it is sorted and may have Files in it.
func (s Sites) Deny() []string { return s.deny.list() }

// Ask lists the sites that are closed but for what Granted covers.
func (s Sites) Ask() []string { return s.ask.list() }

// Granted lists the sites that the person has said yes to. A yes opens nothing that Deny or Only closes.
func (s Sites) Granted() []string { return siteSets{s.granted}.list() }

// Only lists the sites that may be the session's page, if they are limited: those that every `only` covers.
func (s Sites) Only() (sites []string, limited bool) {
	if s.unknown {
		return []string{}, true
	}
	return slices.DeleteFunc(s.only.list(), func(site string) bool { return s.outside(site, false) != "" }), len(s.only) > 0
}

// Page decides whether an address may be the session's page.
func (s Sites) Page(address string) Decision { return s.decide(address, true) }

// Load decides whether a page of the session may request an address.
func (s Sites) Load(address string) Decision { return s.decide(address, false) }

// Site decides on a site itself, as Load does on an address there.
func (s Sites) Site(site string) Decision { return s.host(site, "") }

func (s Sites) decide(address string, isPage bool) Decision {
	if s.Empty() {
		return Decision{Access: Open}
	}
	switch site, ok := web.SiteOf(address); {
	case !ok:
		return Decision{Site: "an address that cannot be read", Rule: "the site rules"}
	case site == "":
		return Decision{Access: Open}
	case isPage:
		decision := s.host(site, s.outside(site, false))
		if decision.Rule == "" && len(s.only) > 0 {
			decision.Rule = s.only[len(s.only)-1].rule(site)
		}
		return decision
	default:
		return s.host(site, "")
	}
}

// Cookie decides whether the session may read or write a cookie. Its domain is as Chrome gives it: with
// a dot in front if the cookie is sent to subdomains too, and then a closed subdomain closes the cookie.
func (s Sites) Cookie(domain string) Decision {
	if s.Empty() {
		return Decision{Access: Open}
	}
	name, shared := strings.CutPrefix(strings.TrimSpace(domain), ".")
	site, ok := web.SiteOf("http://" + name + "/")
	if name == "" {
		site, ok = web.Files, true
	}
	if !ok {
		return Decision{Site: "a domain that cannot be read", Rule: "the site rules"}
	}
	decision := s.host(site, s.outside(site, shared))
	for _, set := range slices.Concat(s.deny, s.ask) {
		for _, subdomain := range set.below[site] {
			if !shared || decision.Access == Closed {
				return decision
			}
			if other := s.host(subdomain, ""); other.Access < decision.Access {
				decision = other
			}
		}
	}
	return decision
}

// outside names an `only` that leaves out a site and, if they count, all its subdomains; or else it is "".
func (s Sites) outside(site string, subdomains bool) string {
	for _, set := range s.only {
		if set.covers(site) == "" && (!subdomains || len(set.below[site]) == 0) {
			return set.rule(site)
		}
	}
	return ""
}

// host decides on a host, given the `only` that leaves it out, if one does.
func (s Sites) host(host, only string) Decision {
	if s.unknown {
		return Decision{Closed, host, "a fault in the settings, which `tabwarden status` explains"}
	}
	if site, rule := s.deny.covers(host); site != "" {
		return Decision{Closed, site, rule}
	}
	if only != "" {
		return Decision{Closed, host, only}
	}
	site, rule := s.ask.covers(host)
	if site == "" {
		return Decision{Open, host, ""}
	}
	if granted := s.granted.covers(host); granted != "" {
		return Decision{Open, granted, s.granted.rule(granted)}
	}
	return Decision{Ask, site, rule}
}
