// Package alerts tells a webhook or a command when something starts to go wrong, and when it ends.
// It is a plain client of the watch stream, and nothing in the agent waits for it.
package alerts

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

// Service sends the alerts and the heartbeat that the settings ask for. Set its fields before use.
type Service struct {
	Settings *settings.Store
	// Troubles is its own problems, by their source.
	Troubles latest.Value[map[string][]health.Problem]

	queued, tested latest.Value[struct{}]
	ledger         *ledger // nil while there is no destination
	judge          *judge
}

// Serve watches the agent until ctx ends.
func (s *Service) Serve(ctx context.Context, agent api.Watcher) {
	for ctx.Err() == nil {
		now, known := s.Settings.Current.Await(ctx, func(r settings.Reading) bool { return r.Config.Version != 0 })
		if !known {
			break
		}
		current, stop := context.WithCancel(ctx)
		var parts sync.WaitGroup
		for _, part := range s.parts(agent, now.Config.Alerts, destinations(s.Settings.Home, now.Config.Alerts)) {
			parts.Go(func() { part(current) })
		}
		s.Settings.Current.Await(ctx, func(r settings.Reading) bool { return !reflect.DeepEqual(r.Config.Alerts, now.Config.Alerts) })
		stop()
		parts.Wait()
	}
	if s.ledger != nil {
		s.ledger.edit(func(c *contents) bool { c.Running = false; return true })
	}
}

// parts are the loops that these settings call for.
func (s *Service) parts(agent api.Watcher, settings config.Alerts, to map[string]destination) (parts []func(context.Context)) {
	if settings.Heartbeat != "" {
		parts = append(parts, func(ctx context.Context) { s.beat(ctx, settings) })
	}
	if len(to) == 0 {
		s.forget()
		return parts
	}
	s.prepare(slices.Collect(maps.Keys(to)))
	for name, send := range to {
		parts = append(parts, func(ctx context.Context) { s.deliver(ctx, s.ledger, name, send) })
	}
	var updates latest.Value[*api.Update]
	return append(parts, func(ctx context.Context) { s.decide(ctx, &updates, settings.Expected) }, func(ctx context.Context) {
		for update, err := range agent.Watch(ctx, api.Watch{Standings: true}) {
			if err != nil {
				slog.Error("alerts have stopped", "error", err)
				return
			}
			updates.Set(&update)
		}
	})
}

// prepare gives each destination its queue. One whose address has been corrected keeps what waited.
func (s *Service) prepare(names []string) {
	first := s.ledger == nil
	if first {
		s.ledger = openLedger(s.Settings.Home.Path(config.AlertsFile), func(err error) {
			if err == nil {
				s.report("file")
			} else {
				s.report("file", health.FileUnusable.With(fmt.Errorf("alerts will not survive a restart: %w", err)))
			}
		})
	}
	s.ledger.edit(func(c *contents) bool {
		if first {
			s.judge = newJudge(&c.Memory, time.Now())
			if c.Running {
				c.Memory.Agent++
			}
		}
		old := c.Queues
		c.Running, c.Queues = true, map[string]*queue{}
		for _, name := range names {
			c.Queues[name] = cmp.Or(old[name], &queue{})
		}
		return true
	})
}

// forget leaves nothing that would be told, long after, if alerts were switched on again.
func (s *Service) forget() {
	s.ledger, s.judge = nil, nil
	s.report("file")
	path := s.Settings.Home.Path(config.AlertsFile)
	if err := config.ReadJSON(path, &contents{}); err == nil {
		_ = os.Remove(path) // There is seldom one.
	}
}

func (s *Service) decide(ctx context.Context, updates *latest.Value[*api.Update], expected map[string]time.Duration) {
	updates.Await(ctx, func(update *api.Update) bool { return update != nil })
	for ctx.Err() == nil {
		update, changed := updates.Watch()
		var r ruling
		s.ledger.edit(func(c *contents) bool {
			r = s.judge.rule(*update, expected, time.Now())
			for _, q := range c.Queues {
				q.Alerts = append(q.Alerts, r.alerts...)
				q.trim(r.now)
			}
			return r.changed
		})
		for _, alert := range r.alerts {
			slog.Info("alerting", "event", alert.Event, "about", alert.Session+alert.Code)
			s.queued.Set(struct{}{})
		}
		rest(ctx, changed, time.Until(r.again))
	}
}

// Test sends one alert to each destination at once, past the queues, and names those that took it.
func (s *Service) Test(ctx context.Context) (reached []string, failures []health.Problem, err error) {
	now := s.Settings.Current.Get()
	to := destinations(s.Settings.Home, now.Config.Alerts)
	switch {
	case now.ConfigErr != nil:
		return nil, nil, now.ConfigErr
	case len(to) == 0:
		return nil, nil, fmt.Errorf("there is nowhere to send alerts: set webhook or command under [alerts] in %s", s.Settings.Home.Path(config.ConfigFile))
	}
	defer s.tested.Set(struct{}{})
	alert := encode(Alert{Event: "test", Message: "This is a test of tabwarden's alerts."}.sealed(time.Now()))
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if err := to[name](ctx, alert); err != nil {
			failures = append(failures, health.AlertsFailing.Manual("Check "+name+" under [alerts] in config.toml.").With(name, err))
		} else {
			reached = append(reached, name)
			s.report(name)
		}
	}
	return reached, failures, nil
}

// report replaces the problems of one source.
func (s *Service) report(source string, problems ...health.Problem) {
	if slices.Equal(s.Troubles.Get()[source], problems) {
		return
	}
	s.Troubles.Update(func(all *map[string][]health.Problem) {
		next := map[string][]health.Problem{}
		maps.Copy(next, *all)
		next[source] = problems
		*all = next
	})
}

// Problems lists what keeps failing.
func (s *Service) Problems() (problems []health.Problem) {
	all := s.Troubles.Get()
	for _, source := range slices.Sorted(maps.Keys(all)) {
		problems = append(problems, all[source]...)
	}
	return problems
}
