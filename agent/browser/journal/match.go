package journal

import (
	"slices"

	"tabwarden/agent/model"
)

// damage is how a restored strip differs from the journal.
type damage struct {
	matches []match
	lost    []place     // mates
	doubles []model.Tab // of mates
}

// match is what has become of a changed tab.
type match struct {
	change
	tab     model.Tab   // zero if it is gone
	doubles []model.Tab // that Chrome has made or left in a session's group
}

// pool is the restored tabs that have yet to be recognised.
type pool []model.Tab

func (p *pool) take(is func(model.Tab) bool) (tab model.Tab, found bool) {
	at := slices.IndexFunc(*p, is)
	if at >= 0 {
		tab = (*p)[at]
		*p = slices.Delete(*p, at, at+1)
	}
	return tab, at >= 0
}

func (p *pool) takeEach(is func(model.Tab) bool) (all pool) {
	for tab, found := p.take(is); found; tab, found = p.take(is) {
		all = append(all, tab)
	}
	return all
}

// takeAt prefers earlier owners, and then earlier addresses.
func (p *pool) takeAt(addresses []string, owners ...string) (model.Tab, bool) {
	for _, session := range owners {
		for _, address := range addresses {
			if tab, found := p.take(func(t model.Tab) bool { return t.URL == address && t.Session() == session }); found {
				return tab, true
			}
		}
	}
	return model.Tab{}, false
}

func (p *pool) takeAll(addresses []string, owners ...string) []model.Tab {
	return p.takeEach(func(t model.Tab) bool {
		return slices.Contains(addresses, t.URL) && slices.Contains(owners, t.Session())
	})
}

// survey finds each of the journal's tabs in a restored strip, by its address.
func (p page) survey(strip model.Strip) (d damage) {
	left := pool(slices.Clone(strip.Tabs))
	for i, tab := range left {
		if p.knows(tab.Bound) {
			left[i].URL = tab.Bound
		}
	}
	for _, other := range p.Lookalikes {
		left.takeAt([]string{other.Address}, other.Owner)
	}
	// Chrome may abort the load of a tab that it has made to fill a group, which then stays blank. So those stand for nothing.
	fillers := left.takeEach(func(t model.Tab) bool {
		return !p.inherited && t.Empty && p.covers(t.Session()) && (t.URL == "" || p.knows(t.URL))
	})
	missing := slices.DeleteFunc(slices.Clone(p.Mates), func(mate place) bool {
		_, found := left.takeAt([]string{mate.Address}, mate.Owner)
		return found
	})
	for _, c := range p.Changes {
		// The person's copy comes first, as it has the tab's history.
		owners := c.sessions()
		if c.Owner == "" || slices.Contains(c.Former, "") && !p.personHasLookalike(c) {
			owners = append([]string{""}, owners...)
		}
		tab, _ := left.takeAt(c.Addresses, owners...)
		d.matches = append(d.matches, match{change: c, tab: tab})
	}
	d.doubles = fillers.takeEach(func(t model.Tab) bool { return t.URL == "" })
	left = append(left, fillers...)
	for i, m := range d.matches {
		d.matches[i].doubles = left.takeAll(m.Addresses, m.sessions()...)
	}
	for _, mate := range p.Mates {
		d.doubles = append(d.doubles, left.takeAll([]string{mate.Address}, mate.Owner)...)
	}
	d.lost = slices.DeleteFunc(missing, func(mate place) bool {
		_, movedOn := left.take(func(t model.Tab) bool { return t.Session() == mate.Owner })
		return movedOn
	})
	if p.inherited {
		// Only a take-back that is undone shows that Chrome ended just then, and may have closed a mate in its place.
		undone := slices.ContainsFunc(d.matches, func(m match) bool { return m.tab.Session() != "" })
		d.doubles, d.lost = nil, slices.DeleteFunc(d.lost, func(mate place) bool {
			return !undone || slices.ContainsFunc(strip.Tabs, func(t model.Tab) bool { return t.Heading() == mate.Address })
		})
	}
	return d
}

// knows says whether an address is in the journal.
func (p page) knows(address string) bool {
	return address != "" && (slices.ContainsFunc(p.Changes, func(c change) bool { return slices.Contains(c.Addresses, address) }) ||
		slices.ContainsFunc(slices.Concat(p.Mates, p.Lookalikes), func(other place) bool { return other.Address == address }))
}

// covers says whether a session has had any of the changed tabs.
func (p page) covers(session string) bool {
	return slices.ContainsFunc(p.Changes, func(c change) bool { return slices.Contains(c.sessions(), session) })
}

// sessions lists those that have had the tab, its owner first.
func (c change) sessions() []string {
	return slices.DeleteFunc(first(c.Owner, c.Former), func(session string) bool { return session == "" })
}

// personHasLookalike says whether a tab that the person has kept could be taken for the one that they gave.
func (p page) personHasLookalike(given change) bool {
	here := func(address string) bool { return slices.Contains(given.Addresses, address) }
	return slices.ContainsFunc(p.Lookalikes, func(other place) bool { return other.Owner == "" && here(other.Address) }) ||
		slices.ContainsFunc(p.Changes, func(c change) bool { return c.Owner == "" && slices.ContainsFunc(c.Addresses, here) })
}
