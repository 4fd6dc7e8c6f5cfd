package agent

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/verdicts"
	"tabwarden/agent/ui/dashboard"
	"tabwarden/agent/ui/menu"
	"tabwarden/agent/ui/metrics"
)

// wireUI serves the dashboard, the alerts, the metrics and the notifications.
func (a *agent) wireUI() {
	a.dashboardPort.Handle = func(ctx context.Context, listener net.Listener) error {
		machine, _ := os.Hostname() // The page does without.
		page := &dashboard.Server{
			Agent: dashboardAgent{a.client(), a.profiles}, Activity: a.feed.Recorder.Log, Record: verdicts.At(a.Home.Path(config.RecordFile)), Machine: machine,
			Secret: func() (string, <-chan struct{}) {
				now, changed := a.settings.Current.Watch()
				return now.Dashboard.Secret, changed
			},
		}
		return page.Serve(ctx, listener)
	}
	dashboard.Door{Port: a.dashboardPort, Show: a.profiles.Default().Browser.ShowPage}.Handle(&a.mux)

	exporter := &metrics.Server{Settings: a.settings}
	a.doctor.Parts = append(a.doctor.Parts, health.Manual(exporter.Trouble.Get))
	a.run(
		func(ctx context.Context) { a.alerts.Serve(ctx, a.client()) },
		func(ctx context.Context) { exporter.Serve(ctx, metrics.Measure(a.settings, a.board.Now)) },
		func(ctx context.Context) { menu.AnnounceAsks(ctx, a.client()) },
	)
	publish(a, &a.dashboardPort.State)
	publish(a, &a.alerts.Troubles)
	publish(a, &exporter.Trouble)
}

// dashboardAgent is the agent as the dashboard sees it.
type dashboardAgent struct {
	api.Agent
	profiles *server.Profiles
}

func (a dashboardAgent) Opener(tab model.Tab) viewer.Opener {
	p, err := a.profiles.Named(tab.Profile)
	if err != nil {
		p = a.profiles.Default()
	}
	return p.Gateway.Opener(tab)
}

func (a dashboardAgent) TakeOver(ctx context.Context, session string) {
	a.profiles.Default().Tabs.Asks.Lender.TakeOver(ctx, session)
}

func (a dashboardAgent) SessionTabs(ctx context.Context) (tabs []dashboard.Tab) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for _, p := range a.profiles.All() {
		private, _ := p.Tabs.Private(ctx, "") // One that does not answer has nothing to show.
		slices.SortStableFunc(private, func(x, y model.Tab) int { return strings.Compare(x.Target, y.Target) })
		for _, tab := range a.profiles.Mark(p, slices.Concat(p.Browser.Snapshot.Get().Strip.Tabs, private)) {
			if session := tab.Session(); session != "" {
				tabs = append(tabs, dashboard.Tab{Tab: tab, Current: tab.ID != 0 && tab.ID == p.Tabs.Current(session)})
			}
		}
	}
	return tabs
}

// showMenu returns when ctx ends, or at once if there is to be no menu.
func showMenu(ctx context.Context, options Options, agent api.Agent, desktop bool) {
	if options.NoMenu {
		return
	}
	err := menu.Available(ctx)
	if err == nil && !desktop && runtime.GOOS == "darwin" {
		err = errors.New("there is no window server")
	}
	if err != nil {
		slog.Warn("running without a menu", "because", err)
		return
	}
	updates := make(chan model.Status)
	go func() {
		for update, err := range agent.Watch(ctx, api.Watch{}) {
			if err != nil {
				return
			}
			select {
			case updates <- update.Status:
			case <-ctx.Done():
			}
		}
	}()
	menu.Run(ctx, menu.Host{Updates: updates, Setup: options.Setup, Logs: options.Home.Path(config.AgentLog), Do: func(ctx context.Context, action api.Request) error {
		return api.Send(ctx, agent, action)
	}})
}
