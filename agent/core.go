package agent

import (
	"context"
	"encoding/json"
	"errors"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway"
	"tabwarden/agent/gateway/port"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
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
	browser  *browser.Browser
	gateway  *gateway.Gateway
	doctor   *server.Doctor
	asks     *server.Asks

	gatewayPort, dashboardPort *port.Port

	resources *health.Checkup
	record    *verdicts.Checkup
	activity  *activity.Checkup
	alerts    *alerts.Service
}

func newCore(life context.Context, home config.Home, mode browser.Mode, headless bool) *core {
	store := &settings.Store{Home: home, ReadOnly: mode == browser.Observing}
	c := &core{
		settings: store, gateway: &gateway.Gateway{}, alerts: &alerts.Service{Settings: store},
		gatewayPort: &port.Port{For: port.Gateway, Settings: store}, dashboardPort: &port.Port{For: port.Dashboard, Settings: store},
		resources: resources.Checkup(store), record: &verdicts.Checkup{Home: home},
		activity: &activity.Checkup{Log: &activity.Log{Path: home.Path(config.ActivityFile)}},
	}
	c.browser = &browser.Browser{Home: home, Mode: mode, Headless: headless, Settings: store, Gateway: c.gateway}
	c.asks = &server.Asks{Browser: c.browser, Feed: &c.feed, LastUsed: c.gateway.LastUsed}
	c.asks.Lender = consent.NewLender(store, &c.rules, &c.feed, c.asks.NextID)
	c.doctor = &server.Doctor{Settings: store, Browser: c.browser, Parts: []health.Part{
		c.resources, store, c.gatewayPort, c.dashboardPort, c.record, c.activity, c.browser, health.Manual(c.browser.TabProblems),
		&c.gateway.Mover, health.Manual(c.gateway.FenceProblems), health.Manual(c.alerts.Problems),
	}}
	store.OnChange = func(now settings.Reading) {
		rules := access.From(now)
		c.rules.Set(rules)
		c.gateway.SetRules(rules)
		c.asks.Lender.Desk.Review()
		c.feed.Changed()
	}

	c.doctor.Handle(life, &c.mux)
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
	c.doctor.Parts = append([]health.Part{down}, c.doctor.Parts...)
	api.Handle(&c.mux, func(_ context.Context, r api.Pause) (api.Notes, error) {
		return api.Notes{}, c.settings.EditState(func(state *config.State) { server.Pause(state, r.Session) })
	})
	defer c.browser.Start(ctx)()
	return c.mux.Call(ctx, request)
}
