package fence

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
)

// plan is the site rules as conditions for Chrome's own network rules. The extension adds only which
// tabs each is for, so it can fence a session that the person makes while the agent is away.
// See extension/src/sites/plan.js.
type plan struct {
	Gate       string `json:"gate"`
	Bars       []bar  `json:"bars"` // the first that matches explains a refusal
	Yeses      []yes  `json:"yeses"`
	Ordinary   string `json:"ordinary"`
	NewTab     string `json:"newTab"`
	Developers string `json:"developers"` // matches the sessions that may use any other page
	Held       bool   `json:"held"`       // writes are paused, see writes.go
}

// The kinds of bar.
const (
	barDashboard = "dashboard"
	barDeny      = "deny"
	barOnly      = "only"   // is for pages alone
	barAsk       = "ask"    // is lifted by a yes
	barSocket    = "socket" // is for WebSockets alone, and is lifted by a yes
	barWrite     = "write"  // is for all but reads, and is lifted while they are held
)

// bar keeps some sessions from some addresses.
type bar struct {
	Sessions string `json:"sessions"` // a regular expression
	Kind     string `json:"kind"`
	reach
	Why string `json:"why"` // in which {site} and {session} stand for those
}

// condition is part of Chrome's declarativeNetRequest.RuleCondition.
type condition struct {
	RequestDomains         []string `json:"requestDomains,omitempty"`
	ExcludedRequestDomains []string `json:"excludedRequestDomains,omitempty"`
	RegexFilter            string   `json:"regexFilter,omitempty"`
}

// yes lifts one kind of bar for one session.
type yes struct {
	Session string `json:"session"`
	Lifts   string `json:"lifts"`
	reach
}

// reach is the addresses that a bar or a yes is about.
type reach struct {
	Condition *condition `json:"condition,omitempty"` // nil if it is for local files alone
	Files     bool       `json:"files,omitempty"`
}

const (
	everySession = ""
	noSession    = "$."
	closedBy     = `{site} is closed to session "{session}" by `
)

var loopback = []string{"localhost", "127.0.0.1", "0.0.0.0", "[::1]"}

func planOf(rules access.Rules, gate string) plan {
	sites := rules.Sites.Rules()
	p := plan{Gate: gate, Bars: barsOf(sites), Yeses: []yes{}, Ordinary: web.OrdinaryPages, NewTab: web.NewTabPages, Developers: developersOf(rules)}
	if rules.DashboardPort != 0 {
		dashboard := listed(loopback)
		dashboard.Condition.RegexFilter = fmt.Sprintf(`^[^/]+//[^/]*(?::%d/|%s).*`, rules.DashboardPort, dashboardPath)
		p.Bars = slices.Insert(p.Bars, 0, bar{everySession, barDashboard, dashboard, "tabwarden's dashboard is closed to every session"})
	}
	for _, session := range slices.Sorted(maps.Keys(sites.Granted)) {
		if granted := sites.Granted[session]; len(granted) > 0 {
			p.Yeses = append(p.Yeses, yes{session, barAsk, listed(granted)})
		}
	}
	for _, write := range sites.WriteYeses {
		// Such a yes outranks an ask for the site, whose own yes may have been withdrawn since.
		if write.Writes == access.Socket && rules.SitesOf(write.Session).Site(write.Site).Access == access.Open {
			p.Yeses = append(p.Yeses, yes{write.Session, barSocket, listed([]string{write.Site})})
		}
	}
	return p
}

// confirmed lists the sites on which writes wait.
func (p plan) confirmed() (sites []string) {
	for _, b := range p.Bars {
		if b.Kind == barWrite && b.Condition != nil {
			sites = append(sites, b.Condition.RequestDomains...)
		}
	}
	return sites
}

func barsOf(sites access.SiteRules) []bar {
	if sites.Unknown {
		return []bar{{everySession, barDeny, allBut(nil), closedBy + "a fault in the settings"}}
	}
	var deny, only, ask, confirm []bar
	add := func(bars *[]bar, list []string, b bar) {
		if len(list) > 0 {
			*bars = append(*bars, b)
		}
	}
	addConfirm := func(sessions string, list []string) {
		add(&confirm, list, bar{Sessions: sessions, Kind: barWrite, reach: listed(list)})
		add(&confirm, list, bar{Sessions: sessions, Kind: barSocket, reach: listed(list)})
	}
	addConfirm(everySession, sites.Confirmed)
	for _, s := range sites.Sections {
		sessions := sessionsOf(s)
		add(&deny, s.Deny, bar{sessions, barDeny, listed(s.Deny), closedBy + `deny = "{site}" under ` + s.Header()})
		add(&only, s.Only, bar{sessions, barOnly, allBut(s.Only), closedBy + "only under " + s.Header()})
		add(&ask, s.Ask, bar{sessions, barAsk, listed(s.Ask), "{site} needs the person's yes"})
		addConfirm(sessions, s.Confirm)
	}
	add(&deny, sites.KeptOff, bar{everySession, barDeny, listed(sites.KeptOff), closedBy + `"Keep agents off this site"`})
	return append([]bar{}, slices.Concat(deny, only, ask, confirm)...)
}

func listed(sites []string) reach {
	r := reach{Files: slices.Contains(sites, web.Files)}
	if domains := domainsOf(sites); len(domains) > 0 {
		r.Condition = &condition{RequestDomains: domains}
	}
	return r
}

func allBut(sites []string) reach {
	return reach{&condition{ExcludedRequestDomains: domainsOf(sites)}, !slices.Contains(sites, web.Files)}
}

// domainsOf adds each IPv4 address as IPv6 writes it, which Chrome takes for another host.
func domainsOf(sites []string) (domains []string) {
	for _, site := range sites {
		if site != web.Files {
			domains = append(domains, site)
		}
		if ip, err := netip.ParseAddr(site); err == nil && ip.Is4() {
			parts := ip.As4()
			domains = append(domains, fmt.Sprintf("[::ffff:%x:%x]", binary.BigEndian.Uint16(parts[:2]), binary.BigEndian.Uint16(parts[2:])))
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

func sessionsOf(s config.Section) string {
	if s.Sessions == "" {
		return everySession
	}
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(s.Sessions), `\*`, ".*") + "$"
}

func developersOf(rules access.Rules) string {
	if rules.Allows(config.BrowserPages) {
		return everySession
	}
	patterns := []string{noSession}
	for _, s := range rules.Sites.Rules().Sections {
		if slices.Contains(s.Allow, config.BrowserPages) {
			patterns = append(patterns, sessionsOf(s))
		}
	}
	return strings.Join(patterns, "|")
}
