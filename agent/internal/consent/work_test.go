package consent

import (
	"slices"
	"testing"
	"time"

	"tabwarden/agent/control"
	"tabwarden/agent/internal/policy"
	"tabwarden/agent/owner"
)

func TestWhenASessionsWorkIsOver(t *testing.T) {
	with := func(s control.Session) control.Status {
		s.Name = "shop"
		return control.Status{Ready: true, Sessions: []control.Session{s}}
	}
	var (
		idle, client, chat = with(control.Session{Tabs: 1}), with(control.Session{Clients: 1}), with(control.Session{Chats: 1})
		chromeDown         control.Status
	)
	const never = -1
	for name, c := range map[string]struct {
		statuses []control.Status // half a Lull apart
		assumed  bool
		overAt   int
	}{
		"with its chat":                    {statuses: []control.Status{chat, chat, chat, idle, idle}, overAt: 3},
		"a lull after its client":          {statuses: []control.Status{client, idle, idle, idle, idle}, overAt: 3},
		"not between two commands":         {statuses: []control.Status{client, idle, client, idle, client}, overAt: never},
		"not before it has begun":          {statuses: []control.Status{idle, idle, idle, idle}, overAt: never},
		"not while no client can connect":  {statuses: []control.Status{client, chromeDown, chromeDown, chromeDown, idle, idle}, overAt: 5},
		"if it misses the agent's restart": {statuses: []control.Status{idle, idle, idle, idle}, assumed: true, overAt: 2},
	} {
		var work Work
		start := time.Now()
		if c.assumed {
			work.Assume("shop", start)
		}
		for i, status := range c.statuses {
			if over := work.Over(status, start.Add(time.Duration(i)*Lull/2)); slices.Contains(over, "shop") != (i == c.overAt) {
				t.Errorf("%s: at step %d, %q are over", name, i, over)
			}
			if i+1 == c.overAt && status.Sessions[0].Chats == 0 && !work.Lulled() || i == c.overAt && work.Lulled() {
				t.Errorf("%s: at step %d, Lulled is %t", name, i, work.Lulled())
			}
		}
	}
}

func TestOnlyThePersonsHandIsAYes(t *testing.T) {
	book := policy.SiteRules{Sections: []policy.Section{{Deny: []string{"bank.example"}, Ask: []string{"mail.example", "bank.example"}}}}.Book()
	tab := func(session string, origin owner.Origin, host string) []owner.Tab {
		tab := owner.Tab{ID: 1, URL: "https://" + host + "/", Origin: origin}
		if session != "" {
			tab.Group = owner.Group{Title: "Claude · " + session, Color: "yellow"}
		}
		return []owner.Tab{tab}
	}
	const mail = "inbox.mail.example"
	for name, c := range map[string]struct {
		before, after []owner.Tab
		yes           bool
	}{
		"handed over":            {tab("", "", mail), tab("shop", owner.Given, mail), true},
		"from another session":   {tab("post", owner.Opened, mail), tab("shop", owner.Given, mail), true},
		"taken back":             {tab("shop", owner.Given, mail), tab("", "", mail), false},
		"a popup":                {tab("", "", mail), tab("shop", owner.Opened, mail), false},
		"restored with Chrome":   {nil, tab("shop", owner.Given, mail), false},
		"gone there afterwards":  {tab("shop", owner.Given, "news.example"), tab("shop", owner.Given, mail), false},
		"denied too":             {tab("", "", "bank.example"), tab("shop", owner.Given, "bank.example"), false},
		"on a site with no rule": {tab("", "", "news.example"), tab("shop", owner.Given, "news.example"), false},
	} {
		got := Handovers(owner.Strip{Tabs: c.before}, owner.Strip{Tabs: c.after}, book.Of)
		if c.yes && !slices.Equal(got, []control.Grant{{Session: "shop", Site: "mail.example"}}) || !c.yes && got != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
