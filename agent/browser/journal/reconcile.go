package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"tabwarden/agent/model"
)

// Tabs edits the strip.
type Tabs interface {
	Strip(ctx context.Context) (model.Strip, error)
	Release(ctx context.Context, tab int) error
	Claim(ctx context.Context, tab int, session string) error
	Reopen(ctx context.Context, url, session string) (tab int, err error)
	// Restore is Reopen for a tab that is to be as if Chrome had restored it, and so has no origin.
	Restore(ctx context.Context, url, session string) error
	Close(ctx context.Context, tab model.Tab) error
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
		p.Changes, err = mend(ctx, tabs, p.survey(strip))
		if err != nil {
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

// mend returns the changes with their tabs' new ids, since Chrome may crash again before it has saved these.
func mend(ctx context.Context, tabs Tabs, d damage) (changes []change, err error) {
	for _, m := range d.matches {
		if m.Owner == "" && m.tab.Session() != "" {
			if err := tabs.Release(ctx, m.tab.ID); err != nil {
				return nil, fmt.Errorf("taking back tab %d again: %w", m.tab.ID, err)
			}
		}
	}
	for _, m := range d.matches {
		var err error
		if m.tab.ID == 0 {
			m.tab.ID, err = tabs.Reopen(ctx, m.Addresses[0], m.Owner)
		} else if m.Owner != "" && m.tab.Session() != m.Owner {
			err = tabs.Claim(ctx, m.tab.ID, m.Owner)
		}
		if err != nil { // Chrome does not let an extension open every address.
			slog.Warn("a tab that changed hands just before a crash is not back with its owner", "owner", m.Owner, "error", err)
		} else {
			m.Tab, m.at = m.tab.ID, time.Now()
			changes = append(changes, m.change)
		}
		if err != nil && m.Owner != "" { // Even then, no session keeps a copy of the person's.
			continue
		}
		for _, double := range m.doubles {
			if err := tabs.Close(ctx, double); err != nil {
				return nil, fmt.Errorf("closing the double of tab %d: %w", m.tab.ID, err)
			}
		}
	}
	mendMates(ctx, tabs, d)
	return changes, ctx.Err()
}

// mendMates does what it can. Nothing of the person's is at stake.
func mendMates(ctx context.Context, tabs Tabs, d damage) {
	var err error
	for _, mate := range d.lost {
		err = errors.Join(err, tabs.Restore(ctx, mate.Address, mate.Owner))
	}
	for _, double := range d.doubles {
		err = errors.Join(err, tabs.Close(ctx, double))
	}
	if err != nil {
		slog.Warn("a session's tabs are not all as they were before a crash", "error", err)
	}
}
