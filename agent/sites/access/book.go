package access

import (
	"fmt"
	"slices"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/web"
)

// SiteRules are all that decides which sites the sessions may use. They are never changed once they are made.
type SiteRules struct {
	Sections   []config.Section
	KeptOff    []string            // from every session, by "Keep agents off this site"
	Granted    map[string][]string // the sites that the person has said yes to, by session
	Confirmed  []string            // for every session, by "Ask before agents change anything here"
	KnownReads []string            // by "always allow this path"
	WriteYeses []config.Yes
	Unknown    bool // the rules cannot be read, so every site is closed
}

// SiteBook is SiteRules made quick to look up. A nil one has no rules.
type SiteBook struct {
	rules              SiteRules
	sections           []indexed
	keptOff, confirmed siteSet
	granted            map[string]siteSet
}

type indexed struct {
	*config.Section
	deny, ask, only, confirm siteSet
}

// Book indexes the rules.
func (r SiteRules) Book() *SiteBook {
	b := &SiteBook{rules: r, granted: map[string]siteSet{}}
	b.keptOff = newSiteSet(r.KeptOff, func(string) string { return `"Keep agents off this site"` })
	b.confirmed = newSiteSet(r.Confirmed, func(string) string { return `"Ask before agents change anything here"` })
	for _, section := range r.Sections {
		header := section.Header()
		rule := func(key string) func(string) string {
			return func(site string) string { return fmt.Sprintf("%s = %q under %s", key, site, header) }
		}
		b.sections = append(b.sections, indexed{
			&section, newSiteSet(section.Deny, rule("deny")), newSiteSet(section.Ask, rule("ask")),
			newSiteSet(section.Only, func(string) string { return "only under " + header }), newSiteSet(section.Confirm, rule("confirm")),
		})
	}
	for session, sites := range r.Granted {
		b.granted[session] = newSiteSet(sites, func(string) string { return "the person's yes" })
	}
	return b
}

// Rules are what the book was made from.
func (b *SiteBook) Rules() SiteRules {
	if b == nil {
		return SiteRules{}
	}
	return b.rules
}

// Of is what applies to one session. For "", it is what applies to every session.
func (b *SiteBook) Of(session string) (s Sites) {
	if b == nil {
		return s
	}
	s.unknown, s.granted = b.rules.Unknown, b.granted[session]
	for _, section := range b.sections {
		if section.Covers(session) {
			s.deny, s.ask, s.only = s.deny.with(section.deny), s.ask.with(section.ask), s.only.with(section.only)
			s.confirm, s.reads = s.confirm.with(section.confirm), append(s.reads, section.Reads...)
		}
	}
	s.deny, s.confirm, s.knownReads = s.deny.with(b.keptOff), s.confirm.with(b.confirmed), b.rules.KnownReads
	for _, yes := range b.rules.WriteYeses {
		if yes.Session == session {
			s.writeYeses = append(s.writeYeses, yes)
		}
	}
	return s
}

// A siteSet is one list of sites, each of which covers its subdomains.
type siteSet struct {
	sites []string
	has   map[string]bool
	below map[string][]string // the listed subdomains of a domain
	rule  func(site string) string
}

func newSiteSet(sites []string, rule func(site string) string) siteSet {
	set := siteSet{sites, map[string]bool{}, map[string][]string{}, rule}
	for _, site := range sites {
		set.has[site] = true
		for domain := range web.Covering(site) {
			if domain != site {
				set.below[domain] = append(set.below[domain], site)
			}
		}
	}
	return set
}

// covers finds the longest of the set's sites that covers a host, or "".
func (set siteSet) covers(host string) string {
	for site := range web.Covering(host) {
		if set.has[site] {
			return site
		}
	}
	return ""
}

type siteSets []siteSet

func (sets siteSets) with(set siteSet) siteSets {
	if len(set.sites) == 0 {
		return sets
	}
	return append(sets, set)
}

// covers finds the longest site in any of the sets that covers a host, and its rule.
func (sets siteSets) covers(host string) (site, rule string) {
	for _, set := range sets {
		if found := set.covers(host); len(found) > len(site) {
			site, rule = found, set.rule(found)
		}
	}
	return site, rule
}

func (sets siteSets) list() []string {
	sites := []string{}
	for _, set := range sets {
		sites = append(sites, set.sites...)
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}
