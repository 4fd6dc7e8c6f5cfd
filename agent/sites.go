package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/consent"
	"tabwarden/agent/ui/menu"
)

const (
	consentEvery = 2 * time.Second
	maxKeptOff   = 1000
)

// lending is the person's say over sites: the rules as the gateway has them, and the asks.
type lending struct {
	book latest.Value[*access.SiteBook]
	desk consent.Desk
}

func (l *lending) of(session string) access.Sites { return l.book.Get().Of(session) }

func (a *agent) askForSites() {
	a.lending.desk = consent.Desk{
		Sites: a.lending.of, NextID: a.asks.nextID, Announce: a.announce,
		OnEnd: func(ask model.Ask, refusal string) {
			if refusal != "" {
				a.record(activity.Answered(ask.Session, ask.Site, refusal))
			}
			a.changed()
		},
	}
	a.gateway.AskSite = a.lending.desk.Ask
}

// announce tells the person of an ask for a site. Only a button that says so is a yes.
func (a *agent) announce(ctx context.Context, ask model.Ask) {
	a.changed()
	do := func(action api.Action) func() {
		return func() {
			if _, err := a.Do(a.life, action); err != nil {
				slog.Warn("a notification's action failed", "verb", action.Verb, "error", err)
			}
		}
	}
	err := menu.Offer(ctx, ask.Session+" asks to use "+ask.Site, "It would be signed in as you. You can also answer in tabwarden's menu or toolbar button.",
		do(api.Action{Verb: api.Show, Session: ask.Session}),
		menu.Button{Label: menu.AllowLabel, Pressed: do(api.Action{Verb: api.Done, Ask: ask.ID})},
		menu.Button{Label: menu.RefuseLabel, Pressed: do(api.Action{Verb: api.Done, Ask: ask.ID, No: true})})
	if err != nil && ctx.Err() == nil {
		slog.Info("an ask has no desktop notification", "because", err)
	}
}

func (a *agent) siteActions() actions {
	table := a.choiceActions(a.record)
	table[api.Allow] = withSite(func(action api.Action) error {
		switch decision := a.lending.of(action.Session).Site(action.Site); {
		case action.Session == "" || action.Site == "":
			return errors.New("name a session and a site")
		case decision.Access == access.Closed:
			return fmt.Errorf("%s, which no yes overrides: `tabwarden sites` lists the rules", decision.Why())
		case decision.Rule == "":
			return fmt.Errorf("session %q need not ask for %s: `tabwarden sites` lists the rules", action.Session, action.Site)
		default:
			return a.grant(action.Session, decision.Site, consent.Yes)
		}
	})
	return table
}

// choiceActions close sites, or undo that, and also work with the agent down.
func (d doctor) choiceActions(record func(...activity.Event)) actions {
	return actions{
		api.KeepOff: withSite(func(action api.Action) error { return d.keepOff(action.Site, action.On) }),
		api.Withdraw: withSite(func(action api.Action) error {
			d.settings.Reload()
			events, err := d.revoke(consent.Withdrawn, func(yes config.Yes) bool {
				return cmp.Or(action.Session, yes.Session) == yes.Session && (action.Site == "" || web.Covers(yes.Site, action.Site) || web.Covers(action.Site, yes.Site))
			})
			if record(events...); len(events) == 0 {
				return errors.New("no such yes is in force: `tabwarden sites` lists them")
			}
			return err
		}),
	}
}

// withSite reads an action's Site as it was typed, or takes the whole site of its URL.
func withSite(do func(api.Action) error) func(context.Context, api.Action) (api.Result, error) {
	return func(_ context.Context, action api.Action) (result api.Result, err error) {
		if action.URL != "" {
			action.Site = web.WholeSiteOf(action.URL)
		} else if action.Site, err = readSite(action.Site, !action.On); err != nil {
			return result, err
		}
		if err = do(action); errors.Is(err, settings.ErrUnsaved) {
			return api.Result{Done: []string{err.Error()}}, nil
		}
		return result, err
	}
}

// readSite leaves alone no site at all. One that is known already may be written as the status has it,
// even where that would be ambiguous as a new one, such as a machine's bare name.
func readSite(typed string, known bool) (string, error) {
	site, err := web.ReadSite(typed)
	switch {
	case err == nil:
		return site, nil
	case typed == "" || known && web.IsSite(typed):
		return typed, nil
	}
	return "", fmt.Errorf("%.80q %w", typed, err)
}

func (d doctor) keepOff(site string, on bool) error {
	switch kept := d.settings.Reload().Choices.KeptOff; {
	case site == "":
		return errors.New("this page is on no site, so there is nothing to keep agents off")
	case !on && !slices.Contains(kept, site):
		return fmt.Errorf("%s is not among the sites that agents are kept off: `tabwarden sites` lists them", site)
	case on && len(kept) >= maxKeptOff:
		return fmt.Errorf("agents are kept off %d sites this way, which is the limit: list more in deny under [sites] in config.toml", maxKeptOff)
	}
	return d.settings.ForceChoices(func(c *config.SiteChoices) {
		if c.KeptOff = slices.DeleteFunc(c.KeptOff, func(other string) bool { return other == site }); on {
			c.KeptOff = append(c.KeptOff, site)
		}
	})
}

// grant puts a yes into the rules, and ends the asks that it answers.
func (a *agent) grant(session, site, answer string) error {
	yes := config.Yes{Session: session, Site: site, Until: time.Now().Add(consent.YesLasts).UTC().Truncate(time.Second)}
	err := a.settings.ForceChoices(func(c *config.SiteChoices) {
		c.Yeses = append(slices.DeleteFunc(c.Yeses, func(old config.Yes) bool { return old.Session == session && old.Site == site }), yes)
	})
	a.record(activity.Answered(session, site, answer))
	a.lending.desk.Review()
	return err
}

// revoke takes the chosen yeses out of the rules, and returns an event for each.
func (d doctor) revoke(why string, chosen func(config.Yes) bool) (events []activity.Event, err error) {
	for _, yes := range d.settings.Current.Get().Choices.Yeses {
		if chosen(yes) {
			events = append(events, activity.Answered(yes.Session, yes.Site, why))
		}
	}
	if len(events) == 0 {
		return nil, nil
	}
	return events, d.settings.ForceChoices(func(c *config.SiteChoices) { c.Yeses = slices.DeleteFunc(c.Yeses, chosen) })
}

func (a *agent) grantHandovers(before, after model.Strip) {
	for _, yes := range consent.Handovers(before, after, a.lending.of) {
		if err := a.grant(yes.Session, yes.Site, consent.HandedOver); err != nil {
			slog.Warn("cannot save a yes", "error", err)
		}
	}
}

// followConsent ends each yes and each ask with its session's work.
func (a *agent) followConsent(ctx context.Context) {
	var work consent.Work
	for _, yes := range a.settings.Current.Get().Choices.Yeses {
		work.Assume(yes.Session, time.Now())
	}
	for {
		_, changed := a.news.Watch()
		over := work.Over(a.status(), time.Now())
		if ctx.Err() != nil { // The chats have only lost the agent.
			return
		}
		for _, session := range over {
			a.lending.desk.Forget(session)
			a.endYeses(func(yes config.Yes) bool { return yes.Session == session })
		}
		// A little early, or the settings would drop it with no word in the record.
		soon := time.Now().Add(2 * consentEvery)
		a.endYeses(func(yes config.Yes) bool { return yes.Until.Before(soon) })
		var tick <-chan time.Time
		if work.Lulled() || len(a.settings.Current.Get().Choices.Yeses) > 0 {
			tick = time.After(consentEvery)
		}
		select {
		case <-changed:
		case <-tick:
		case <-ctx.Done():
		}
	}
}

func (a *agent) endYeses(chosen func(config.Yes) bool) {
	events, err := a.revoke(consent.Ended, chosen)
	if a.record(events...); err != nil {
		slog.Warn("cannot save the end of a yes", "error", err)
	}
}

// withChoices adds the person's choices about sites to a status.
func withChoices(status model.Status, choices config.SiteChoices) model.Status {
	status.Grants, status.KeptOff = []model.Grant{}, append([]string{}, choices.KeptOff...)
	for _, yes := range choices.Yeses {
		status.Grants = append(status.Grants, model.Grant(yes))
	}
	return status
}
