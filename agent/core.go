package agent

import (
	"context"
	"encoding/json"
	"errors"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway/port"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/record/verdicts"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/consent"
	"tabwarden/agent/ui/alerts"
	"tabwarden/launchd"
)

// core is the parts that are examined and repaired, and their verbs, with the agent up or down.
type core struct {
	mux      api.Mux
	feed     activity.Feed
	rules    latest.Value[access.Rules]
	settings *settings.Store
	profiles *server.Profiles
	wiring
	doctor *server.Doctor
	asks   *server.Asks

	gatewayPort, dashboardPort *port.Port

	resources *health.Checkup
	record    *verdicts.Checkup
	activity  *activity.Checkup
	alerts    *alerts.Service
}

func newCore(life context.Context, home config.Home, mode browser.Mode, headless bool) *core {
	store := &settings.Store{Home: home, ReadOnly: mode == browser.Observing}
	c := &core{
		settings: store, alerts: &alerts.Service{Settings: store},
		gatewayPort: &port.Port{For: port.Gateway, Settings: store}, dashboardPort: &port.Port{For: port.Dashboard, Settings: store},
		resources: resources.Checkup(store), record: &verdicts.Checkup{Home: home},
		activity: &activity.Checkup{Log: &activity.Log{Path: home.Path(config.ActivityFile)}},
	}
	c.wiring = wiring{life: life, mode: mode, headless: headless, wired: map[string]*profile{}}
	c.profiles = &server.Profiles{Settings: store, Chats: &server.Chats{Feed: &c.feed}}
	c.asks = &server.Asks{Feed: &c.feed, LastUsed: func(session string) int { return c.profiles.Of(session).Gateway.LastUsed(session) }}
	c.asks.Lender = consent.NewLender(store, &c.rules, &c.feed, c.asks.NextID)
	c.doctor = &server.Doctor{
		Settings: store, Profiles: c.profiles,
		Base:  []health.Part{c.resources, store, c.gatewayPort, c.dashboardPort, c.record, c.activity},
		Parts: []health.Part{health.Manual(c.profiles.Problems), health.Manual(c.alerts.Problems)},
	}
	usual := c.newProfile(model.DefaultProfile)
	c.enlist(usual)
	store.OnChange = func(now settings.Reading) {
		rules := access.From(now)
		c.rules.Set(rules)
		usual.Gateway.SetRules(rules)
		c.asks.Lender.Desk.Review()
		c.feed.Changed()
	}

	c.doctor.Handle(life, &c.mux)
	c.profiles.Handle(&c.mux)
	api.Perform(&c.mux, c.addProfile)
	api.Handle(&c.mux, c.removeProfile)
	server.HandleSites(&c.mux, c.asks.Lender)
	api.Handle(&c.mux, func(ctx context.Context, _ api.TestAlerts) (api.Health, error) {
		store.Reload() // The person may have saved the file an instant ago.
		reached, failures, err := c.alerts.Test(ctx)
		return api.Health{Done: reached, Problems: failures}, err
	})
	return c
}

// StandIn carries out checks, repairs and choices in this process, for when the home's agent is down.
type StandIn config.Home

// Call carries out one request.
func (s StandIn) Call(ctx context.Context, request api.Message) (json.RawMessage, error) {
	home, mode := config.Home(s), browser.Observing
	if header, _ := api.HeaderOf(request); !header.Is(api.Examine{}, api.TestAlerts{}) {
		lock, err := lockHome(home)
		if errors.Is(err, errLocked) {
			return nil, errors.New("an agent holds the home but does not answer: run `tabwarden restart`")
		} else if err != nil {
			return nil, err
		}
		defer lock.Close()
		mode = browser.Repairing
	}
	c := newCore(ctx, home, mode, !launchd.HasDesktop(ctx))
	defer c.activity.Log.Close()
	down := health.Manual(func() []health.Problem { return []health.Problem{health.AgentDown.With()} })
	c.doctor.Base = append([]health.Part{down}, c.doctor.Base...)
	api.Handle(&c.mux, func(_ context.Context, r api.Pause) (api.Notes, error) {
		return api.Notes{}, c.settings.EditState(func(state *config.State) { server.Pause(state, r.Session) })
	})
	c.loadProfiles()
	defer c.startProfiles()()
	return c.mux.Call(ctx, request)
}
