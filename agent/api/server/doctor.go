package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/browser/logins"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/activity"
	"tabwarden/chrome"
)

// Doctor examines and repairs the agent's parts, with the agent up or down.
type Doctor struct {
	Parts    []health.Part // in the order in which they depend on each other
	Settings *settings.Store
	Browser  *browser.Browser
}

// Problems lists what was wrong at the last look, and never waits.
func (d *Doctor) Problems() []health.Problem {
	problems := []health.Problem{}
	for _, p := range d.Parts {
		for _, problem := range p.Problems() {
			if !slices.Contains(problems, problem) { // Several parts may meet the same cause.
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// Handle adds the verbs of upkeep. They last as long as life does, since a restart or a repair that
// stopped halfway, because its caller left, could lose tabs.
func (d *Doctor) Handle(life context.Context, mux *api.Mux) {
	api.Handle(mux, func(context.Context, api.Examine) (api.Health, error) {
		return d.tend(func() ([]string, error) { return nil, d.examine(life) })
	})
	api.Handle(mux, func(_ context.Context, r api.Repair) (api.Health, error) {
		return d.tend(func() ([]string, error) { return d.repair(life, r.Problem) })
	})
	api.Handle(mux, func(context.Context, api.RestartChrome) (api.Health, error) {
		return d.tend(func() ([]string, error) { return nil, d.Browser.RestartChrome(life) })
	})
	api.Handle(mux, func(_ context.Context, r api.SignIn) (api.Health, error) {
		return d.tend(func() ([]string, error) { return nil, d.Browser.SignIn(life, r.On) })
	})
	api.Handle(mux, func(_ context.Context, r api.Adopt) (api.Health, error) {
		return d.tend(func() ([]string, error) { return d.Browser.Adopt(life, r.Path) })
	})
	api.Handle(mux, func(_ context.Context, r api.BackUp) (logins.Snapshot, error) {
		d.Settings.Reload()
		return d.Browser.BackUp(life, r.AcceptLoss)
	})
	api.Handle(mux, func(_ context.Context, r api.Restore) (api.Health, error) {
		return d.tend(func() ([]string, error) {
			done, err := d.Browser.RestoreLogins(life, r.Snapshot)
			return []string{done}, err
		})
	})
	api.Handle(mux, func(_ context.Context, r api.KeepRunning) (api.Health, error) {
		return d.tend(func() ([]string, error) {
			return nil, d.Settings.EditState(func(state *config.State) { state.Stopped = !r.On })
		})
	})
	api.Perform(mux, func(context.Context, api.OpenEveryday) error {
		return chrome.OpenEveryday(d.Settings.Current.Get().Config.Chrome.Path)
	})
}

func (d *Doctor) tend(do func() (done []string, err error)) (api.Health, error) {
	d.Settings.Reload() // The person may have saved the file an instant ago.
	done, err := do()
	return api.Health{Done: done, Problems: d.Problems()}, err
}

func (d *Doctor) examine(ctx context.Context) (failures error) {
	for _, p := range d.Parts {
		_, err := p.Examine(ctx)
		failures = errors.Join(failures, err)
	}
	d.Browser.Gauge(ctx, true)
	return failures
}

func (d *Doctor) repair(ctx context.Context, code string) (done []string, failures error) {
	for _, p := range d.Parts {
		more, err := p.Repair(ctx, code)
		done, failures = append(done, more...), errors.Join(failures, err)
	}
	return done, failures
}

// LogProblems logs each problem as it appears, until ctx ends.
func (d *Doctor) LogProblems(ctx context.Context, feed *activity.Feed) {
	var known []health.Problem
	for range feed.Follow(ctx) {
		now := d.Problems()
		for _, problem := range now {
			if !slices.Contains(known, problem) {
				slog.Warn(problem.Message, "code", problem.Code, "fix", problem.Fix)
			}
		}
		known = now
	}
}
