package consent

import (
	"slices"
	"testing"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
)

func TestWhenASessionsWorkIsOver(t *testing.T) {
	with := func(s model.Session) model.Status {
		s.Name = "shop"
		return model.Status{Ready: true, Sessions: []model.Session{s}}
	}
	var (
		idle, client, chat = with(model.Session{Tabs: 1}), with(model.Session{Clients: 1}), with(model.Session{Chats: 1})
		chromeDown         model.Status
	)
	const never = -1
	for name, c := range map[string]struct {
		statuses []model.Status // half a Lull apart
		assumed  bool
		overAt   int
	}{
		"with its chat":                    {statuses: []model.Status{chat, chat, chat, idle, idle}, overAt: 3},
		"a lull after its client":          {statuses: []model.Status{client, idle, idle, idle, idle}, overAt: 3},
		"not between two commands":         {statuses: []model.Status{client, idle, client, idle, client}, overAt: never},
		"not before it has begun":          {statuses: []model.Status{idle, idle, idle, idle}, overAt: never},
		"not while no client can connect":  {statuses: []model.Status{client, chromeDown, chromeDown, chromeDown, idle, idle}, overAt: 5},
		"if it misses the agent's restart": {statuses: []model.Status{idle, idle, idle, idle}, assumed: true, overAt: 2},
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
	book := access.SiteRules{Sections: []config.Section{{Deny: []string{"bank.example"}, Ask: []string{"mail.example", "bank.example"}}}}.Book()
	tab := func(session string, origin model.Origin, host string) []model.Tab {
		tab := model.Tab{ID: 1, URL: "https://" + host + "/", Origin: origin}
		if session != "" {
			tab.Group = model.Group{Title: "Claude · " + session, Color: "yellow"}
		}
		return []model.Tab{tab}
	}
	const mail = "inbox.mail.example"
	for name, c := range map[string]struct {
		before, after []model.Tab
		yes           bool
	}{
		"handed over":            {tab("", "", mail), tab("shop", model.Given, mail), true},
		"from another session":   {tab("post", model.Opened, mail), tab("shop", model.Given, mail), true},
		"taken back":             {tab("shop", model.Given, mail), tab("", "", mail), false},
		"a popup":                {tab("", "", mail), tab("shop", model.Opened, mail), false},
		"restored with Chrome":   {nil, tab("shop", model.Given, mail), false},
		"gone there afterwards":  {tab("shop", model.Given, "news.example"), tab("shop", model.Given, mail), false},
		"denied too":             {tab("", "", "bank.example"), tab("shop", model.Given, "bank.example"), false},
		"on a site with no rule": {tab("", "", "news.example"), tab("shop", model.Given, "news.example"), false},
	} {
		got := Handovers(model.Strip{Tabs: c.before}, model.Strip{Tabs: c.after}, book.Of)
		if c.yes && !slices.Equal(got, []model.Grant{{Session: "shop", Site: "mail.example"}}) || !c.yes && got != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
