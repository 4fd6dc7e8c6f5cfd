package consent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
)

const (
	reviewEvery = 2 * time.Second
	maxKeptOff  = 1000
)

// Lender keeps what the person has said about sites: each yes, and those that agents are kept off.
// A change that cannot be saved is in force all the same, and fails with settings.ErrUnsaved.
type Lender struct {
	Desk Desk

	store  *settings.Store
	rules  *latest.Value[access.Rules]
	feed   *activity.Feed
	writes writeAsks
}

// NewLender returns a lender whose asks get their ids from nextID.
func NewLender(store *settings.Store, rules *latest.Value[access.Rules], feed *activity.Feed, nextID func() int) *Lender {
	l := &Lender{store: store, rules: rules, feed: feed}
	l.Desk = Desk{Sites: l.sitesOf, NextID: nextID, OnAsk: feed.Changed, OnEnd: func(ask model.Ask, refusal string) {
		if refusal != "" {
			feed.Record(activity.Answered(ask.Session, ask.Site, refusal))
		}
		feed.Changed()
	}}
	return l
}

func (l *Lender) sitesOf(session string) access.Sites { return l.rules.Get().SitesOf(session) }

// Allow says yes to a session for a site that it would have to ask for.
func (l *Lender) Allow(session, site string) error {
	switch decision := l.sitesOf(session).Site(site); {
	case session == "" || site == "":
		return errors.New("name a session and a site")
	case decision.Access == access.Closed:
		return fmt.Errorf("%s, which no yes overrides: `tabwarden sites` lists the rules", decision.Why())
	case decision.Rule == "":
		return fmt.Errorf("session %q need not ask for %s: `tabwarden sites` lists the rules", session, site)
	default:
		return l.Grant(session, decision.Site, Yes)
	}
}

// Grant puts a yes into the rules, and ends the asks that it answers.
func (l *Lender) Grant(session, site, answer string) error {
	err := l.keep(config.Yes{Session: session, Site: site})
	l.feed.Record(activity.Answered(session, site, answer))
	l.Desk.Review()
	return err
}

func (l *Lender) keep(yes config.Yes) error {
	yes.Until = time.Now().Add(YesLasts).UTC().Truncate(time.Second)
	return l.store.ForceChoices(func(c *config.SiteChoices) {
		same := func(old config.Yes) bool {
			return old.Session == yes.Session && old.Site == yes.Site && old.Writes == yes.Writes
		}
		c.Yeses = append(slices.DeleteFunc(c.Yeses, same), yes)
	})
}

// GrantHandovers takes each tab that the person has just handed over as a yes for its site.
func (l *Lender) GrantHandovers(before, after model.Strip) {
	for _, yes := range Handovers(before, after, l.sitesOf) {
		if err := l.Grant(yes.Session, yes.Site, HandedOver); err != nil {
			slog.Warn("cannot save a yes", "error", err)
		}
	}
}

// Withdraw takes back the yeses of a session for a site. Either may be "" for all.
func (l *Lender) Withdraw(session, site string) error {
	l.store.Reload()
	found, err := l.revoke(Withdrawn, func(yes config.Yes) bool {
		return cmp.Or(session, yes.Session) == yes.Session && (site == "" || web.Covers(yes.Site, site) || web.Covers(site, yes.Site))
	})
	if !found {
		return errors.New("no such yes is in force: `tabwarden sites` lists them")
	}
	return err
}

// revoke takes the chosen yeses out of the rules, and says whether there were any.
func (l *Lender) revoke(why string, chosen func(config.Yes) bool) (found bool, err error) {
	var events []activity.Event
	for _, yes := range l.store.Current.Get().Choices.Yeses {
		found = found || chosen(yes)
		if chosen(yes) && yes.Writes == "" {
			events = append(events, activity.Answered(yes.Session, yes.Site, why))
		}
	}
	if !found {
		return false, nil
	}
	defer l.feed.Record(events...)
	return true, l.store.ForceChoices(func(c *config.SiteChoices) { c.Yeses = slices.DeleteFunc(c.Yeses, chosen) })
}

// KeepOff closes a site to every session, or undoes that.
func (l *Lender) KeepOff(site string, on bool) error {
	switch kept := l.store.Reload().Choices.KeptOff; {
	case site == "":
		return errors.New("this page is on no site, so there is nothing to keep agents off")
	case !on && !slices.Contains(kept, site):
		return fmt.Errorf("%s is not among the sites that agents are kept off: `tabwarden sites` lists them", site)
	case on && len(kept) >= maxKeptOff:
		return fmt.Errorf("agents are kept off %d sites this way, which is the limit: list more in deny under [sites] in config.toml", maxKeptOff)
	}
	return l.store.ForceChoices(func(c *config.SiteChoices) {
		c.KeptOff = slices.DeleteFunc(c.KeptOff, func(other string) bool { return other == site })
		if on {
			c.KeptOff = append(c.KeptOff, site)
		}
	})
}

// Serve ends each yes and each ask with its session's work, until ctx ends.
func (l *Lender) Serve(ctx context.Context, status func() model.Status) {
	var work Work
	for _, yes := range l.store.Current.Get().Choices.Yeses {
		work.Assume(yes.Session, time.Now())
	}
	for {
		changed := l.feed.NextChange()
		over := work.Over(status(), time.Now())
		if ctx.Err() != nil { // The chats have only lost the agent.
			return
		}
		for _, session := range over {
			l.Desk.Forget(session)
		}
		// A little early, or the settings would drop it with no word in the record.
		soon := time.Now().Add(2 * reviewEvery)
		if _, err := l.revoke(Ended, func(yes config.Yes) bool { return slices.Contains(over, yes.Session) || yes.Until.Before(soon) }); err != nil {
			slog.Warn("cannot save the end of a yes", "error", err)
		}
		var tick <-chan time.Time
		if work.Lulled() || len(l.store.Current.Get().Choices.Yeses) > 0 {
			tick = time.After(reviewEvery)
		}
		select {
		case <-changed:
		case <-tick:
		case <-ctx.Done():
		}
	}
}
