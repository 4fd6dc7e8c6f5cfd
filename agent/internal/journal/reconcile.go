package journal

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"tabwarden/agent/owner"
)

// Tabs edits the strip.
type Tabs interface {
	Strip(ctx context.Context) (owner.Strip, error)
	Release(ctx context.Context, tab int) error
	Claim(ctx context.Context, tab int, session string) error
	Reopen(ctx context.Context, url, session string) (tab int, err error)
	Close(ctx context.Context, tab owner.Tab) error
}

// Reconcile puts each tab in the journal back with its owner, once, if run is a new one of the same
// profile. No client may see the strip until it has returned nil: it fails if a tab that was taken
// back may still be a session's. Note must not be called meanwhile.
func (j *Journal) Reconcile(ctx context.Context, profile, run string, tabs Tabs) error {
	j.mu.Lock()
	p := j.page
	j.mu.Unlock()
	switch {
	case p.Profile != profile:
		p = page{}
	case p.Run != run && len(p.Changes) > 0:
		strip, err := tabs.Strip(ctx)
		if err != nil {
			return err
		}
		if p.Changes, err = mend(ctx, tabs, p.match(strip)); err != nil {
			return err
		}
		slog.Info("restored the latest changes of owner after a crash", "tabs", len(p.Changes))
	}
	p.Profile, p.Run = profile, run
	j.mu.Lock()
	defer j.mu.Unlock()
	j.page = p
	j.save()
	return nil
}

// match is what has become of a changed tab.
type match struct {
	change
	tab     owner.Tab   // zero if it is gone
	doubles []owner.Tab // that Chrome has made or left in a session's group
}

// match finds each changed tab in a restored strip, by its address.
func (p page) match(strip owner.Strip) []match {
	unmatched := slices.Clone(strip.Tabs)
	take := func(addresses []string, owners ...string) (owner.Tab, bool) {
		for _, session := range owners {
			for _, address := range addresses {
				if at := slices.IndexFunc(unmatched, func(t owner.Tab) bool { return t.URL == address && t.Session() == session }); at >= 0 {
					tab := unmatched[at]
					unmatched = slices.Delete(unmatched, at, at+1)
					return tab, true
				}
			}
		}
		return owner.Tab{}, false
	}
	for _, twin := range p.Twins {
		take([]string{twin.Address}, twin.Owner)
	}
	matches := make([]match, len(p.Changes))
	for i, c := range p.Changes {
		// The person's copy comes first, as it has the tab's history.
		owners := c.sessions()
		if c.Owner == "" || slices.Contains(c.Former, "") && !p.personHasTwin(c) {
			owners = append([]string{""}, owners...)
		}
		matches[i].change = c
		matches[i].tab, _ = take(c.Addresses, owners...)
	}
	for i, m := range matches {
		for _, session := range m.sessions() {
			if double, found := take(m.Addresses, session); found {
				matches[i].doubles = append(matches[i].doubles, double)
			}
		}
	}
	return matches
}

// sessions lists those that have had the tab, its owner first.
func (c change) sessions() []string {
	return slices.DeleteFunc(first(c.Owner, c.Former), func(session string) bool { return session == "" })
}

// personHasTwin says whether a tab that the person has kept could be taken for the one that they gave.
func (p page) personHasTwin(given change) bool {
	here := func(address string) bool { return slices.Contains(given.Addresses, address) }
	return slices.ContainsFunc(p.Twins, func(twin place) bool { return twin.Owner == "" && here(twin.Address) }) ||
		slices.ContainsFunc(p.Changes, func(c change) bool { return c.Owner == "" && slices.ContainsFunc(c.Addresses, here) })
}

// mend returns the changes with their tabs' new ids, since Chrome may crash again before it has saved these.
func mend(ctx context.Context, tabs Tabs, matches []match) (changes []change, err error) {
	for _, m := range matches {
		if m.Owner == "" && m.tab.Session() != "" {
			if err := tabs.Release(ctx, m.tab.ID); err != nil {
				return nil, fmt.Errorf("taking back tab %d again: %w", m.tab.ID, err)
			}
		}
	}
	for _, m := range matches {
		var err error
		if m.tab.ID == 0 {
			m.tab.ID, err = tabs.Reopen(ctx, m.Addresses[0], m.Owner)
		} else if m.Owner != "" && m.tab.Session() != m.Owner {
			err = tabs.Claim(ctx, m.tab.ID, m.Owner)
		}
		if err != nil { // Chrome does not let an extension open every address.
			slog.Warn("a tab that changed hands just before a crash is not back with its owner", "owner", m.Owner, "error", err)
			continue
		}
		for _, double := range m.doubles {
			if err := tabs.Close(ctx, double); err != nil {
				return nil, fmt.Errorf("closing the double of tab %d: %w", m.tab.ID, err)
			}
		}
		m.Tab, m.at = m.tab.ID, time.Now()
		changes = append(changes, m.change)
	}
	return changes, ctx.Err()
}
