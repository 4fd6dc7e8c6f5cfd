package agent

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser/link"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/verdicts"
	"tabwarden/agent/ui/alerts"
	"tabwarden/agent/ui/metrics"
)

// unattended is what speaks for a machine that nobody sits at. As a patient, it has no repairs.
type unattended struct {
	alerts  alerts.Service
	metrics metrics.Server
	links   link.Monitor
}

func newUnattended(store *settings.Store) *unattended {
	return &unattended{alerts: alerts.Service{Settings: store}, metrics: metrics.Server{Settings: store}}
}

func (u *unattended) Problems() []health.Problem {
	problems := slices.Concat(u.alerts.Problems(), u.metrics.Trouble.Get())
	for _, name := range u.links.Failing.Get() {
		problems = append(problems, health.LinkFailing.With(name))
	}
	return problems
}

func (u *unattended) Examine(context.Context) ([]health.Problem, error) { return u.Problems(), nil }

func (u *unattended) Repair(context.Context, string) ([]string, error) { return nil, nil }

func (a *agent) serveUnattended(ctx context.Context) {
	u, started := a.unattended, time.Now()
	var loops sync.WaitGroup
	loops.Go(func() { u.alerts.Serve(ctx, a) })
	loops.Go(func() {
		u.metrics.Serve(ctx, func(ctx context.Context) metrics.Reading { return a.measure(ctx, started) })
	})
	for _, loop := range []func(context.Context){
		a.keepRecord, spread(a, u.alerts.Troubles.Follow), spread(a, u.metrics.Trouble.Follow), spread(a, u.links.Failing.Follow),
	} {
		loops.Go(func() { loop(ctx) })
	}
	loops.Wait()
}

func (a *agent) measure(ctx context.Context, started time.Time) metrics.Reading {
	totals, err := verdicts.At(a.Home.Path(config.RecordFile)).Totals(ctx)
	if err != nil {
		slog.Info("the metrics lack the verdicts", "because", err)
		totals = nil
	}
	free := map[string]uint64{}
	for disk, folder := range map[string]string{"home": string(a.Home), "profile": a.settings.Current.Get().Config.Chrome.Profile} {
		if bytes, known := resources.Free(folder); known {
			free[disk] = bytes
		}
	}
	return metrics.Reading{Status: a.status(), Started: started, Verdicts: totals, Free: free}
}

// TestAlerts sends a test alert from this process, for when the agent is down.
func TestAlerts(ctx context.Context, home config.Home) (api.Result, error) {
	return newUnattended(&settings.Store{Home: home, ReadOnly: true}).testAlerts(ctx, api.Action{})
}

func (u *unattended) testAlerts(ctx context.Context, _ api.Action) (api.Result, error) {
	u.alerts.Settings.Reload() // The person may have saved the file an instant ago.
	reached, failures, err := u.alerts.Test(ctx)
	return api.Result{Done: reached, Problems: failures}, err
}
