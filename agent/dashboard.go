package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/record/verdicts"
	"tabwarden/agent/ui/dashboard"
)

func (a *agent) dashboardActions() actions {
	return actions{
		api.Screenshot: a.screenshot, api.OpenDashboard: withNoResult(a.openDashboard),
		api.DashboardAddress: func(ctx context.Context, _ api.Action) (api.Result, error) {
			address, err := a.dashboardAddress(ctx)
			return api.Result{Address: address}, err
		},
		api.RevokeDashboard: withNoResult(func(context.Context, api.Action) error {
			return a.settings.EditDashboard(func(state *config.DashboardState) { state.Secret = "" })
		}),
	}
}

func (a *agent) serveDashboard(ctx context.Context, listener net.Listener) error {
	machine, _ := os.Hostname() // The page does without.
	server := &dashboard.Server{
		Agent: dashboardAgent{a}, Activity: a.activity, Record: verdicts.At(a.Home.Path(config.RecordFile)), Machine: machine,
		Secret: func() (string, <-chan struct{}) {
			now, changed := a.settings.Current.Watch()
			return now.Dashboard.Secret, changed
		},
	}
	return server.Serve(ctx, listener)
}

// dashboardAddress is only ever for a port that we hold, as whoever has the port gets the ticket.
func (a *agent) dashboardAddress(ctx context.Context) (string, error) {
	_, _ = a.dashboardPort.Examine(ctx) // The state has what it found.
	state, secret := a.dashboardPort.State.Get(), a.settings.Current.Get().Dashboard.Secret
	switch {
	case len(state.Problems) > 0:
		return "", errors.New(state.Problems[0].Message + " " + state.Problems[0].Fix)
	case state.Open == 0 || secret == "":
		return "", errors.New("the dashboard has no port or secret, as the home's files cannot be used: see `tabwarden doctor`")
	}
	return dashboard.Address(state.Open, secret, time.Now()), nil
}

// openDashboard opens it in front, as a tab of the person's.
func (a *agent) openDashboard(ctx context.Context, _ api.Action) error {
	address, err := a.dashboardAddress(ctx)
	if err != nil {
		return err
	}
	const otherwise = "open the address from `tabwarden dashboard --print` in any browser"
	if a.supervisor.Headless {
		return errors.New("this machine has no display: " + otherwise)
	}
	editor, _, err := a.readStrip(ctx)
	if err != nil {
		return errors.New("the shared Chrome is not ready: " + otherwise)
	}
	tab, err := editor.Reopen(ctx, address, "")
	if err != nil {
		return err
	}
	return editor.Show(ctx, tab)
}

// dashboardAgent is the agent as the dashboard sees it.
type dashboardAgent struct{ *agent }

func (a dashboardAgent) Opener(tab model.Tab) viewer.Opener { return a.gateway.Opener(tab) }

func (a dashboardAgent) SessionTabs(ctx context.Context) (tabs []dashboard.Tab) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	private, _ := a.privateTabs(ctx, "") // One that does not answer has nothing to show.
	slices.SortFunc(private, func(x, y model.Tab) int { return strings.Compare(x.Target, y.Target) })
	for _, tab := range slices.Concat(a.supervisor.Snapshot.Get().Strip.Tabs, private) {
		if session := tab.Session(); session != "" {
			tabs = append(tabs, dashboard.Tab{Tab: tab, Current: tab.ID != 0 && tab.ID == a.tabToShow(session)})
		}
	}
	return tabs
}

func (a *agent) screenshot(ctx context.Context, action api.Action) (api.Result, error) {
	tab, err := a.tabToPicture(ctx, action)
	if err != nil {
		return api.Result{}, err
	}
	picture, err := a.gateway.ScreenshotOf(ctx, tab, "png")
	return api.Result{Tabs: []model.Tab{tab}, Picture: picture}, err
}

// tabToPicture is the tab that Show would choose, or a private one if the session has no other.
func (a *agent) tabToPicture(ctx context.Context, action api.Action) (model.Tab, error) {
	_, strip, err := a.readStrip(ctx)
	if err != nil {
		return model.Tab{}, err
	}
	if action.Tab == 0 && action.Session != "" && len(strip.Of(action.Session)) == 0 {
		if tabs, _ := a.privateTabs(ctx, action.Session); len(tabs) > 0 {
			return tabs[0], nil
		}
	}
	action.Verb = api.Show
	tabs, err := choose(strip, action, a.tabToShow(action.Session))
	if err != nil {
		return model.Tab{}, err
	} else if tabs[0].Session() == "" {
		return model.Tab{}, fmt.Errorf("tab %d is the person's, and only a session's tab is ever pictured", tabs[0].ID)
	}
	return tabs[0], nil
}
