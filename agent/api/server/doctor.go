package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/browser/logins"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/activity"
	"tabwarden/chrome"
)

// Doctor examines and repairs the agent's parts, with the agent up or down.
type Doctor struct {
	// The parts of the profiles come between Base and Parts, all in the order in which they depend on each other.
	Base, Parts []health.Part
	Settings    *settings.Store
	Profiles    *Profiles
}

// part is a part, with the label of the profile whose it is.
type part struct {
	health.Part
	profile string
}

// parts lists them all, or leaves out those of every profile but one.
func (d *Doctor) parts(only string) (all []part) {
	add := func(profile string, parts []health.Part) {
		for _, p := range parts {
			all = append(all, part{p, profile})
		}
	}
	add("", d.Base)
	for _, p := range d.Profiles.All() {
		if only == "" || only == p.Name {
			add(d.Profiles.Label(p), p.Parts)
		}
	}
	add("", d.Parts)
	return all
}

// Problems lists what was wrong at the last look, and never waits.
func (d *Doctor) Problems() []health.Problem { return d.problems("") }

func (d *Doctor) problems(only string) []health.Problem {
	problems := []health.Problem{}
	for _, part := range d.parts(only) {
		for _, problem := range part.Problems() {
			problem = problem.In(part.profile)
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
	api.Handle(mux, func(_ context.Context, r api.Examine) (api.Health, error) {
		return d.tend(r.Profile, func() ([]string, error) { return nil, d.examine(life, r.Profile) })
	})
	api.Handle(mux, func(_ context.Context, r api.Repair) (api.Health, error) {
		return d.tend(r.Profile, func() ([]string, error) { return d.repair(life, r) })
	})
	api.Perform(mux, func(context.Context, api.OpenEveryday) error {
		return chrome.OpenEveryday(d.Settings.Current.Get().Config.Chrome.Path)
	})
}

// HandleChrome adds those that are about one profile's Chrome.
func (d *Doctor) HandleChrome(life context.Context, p *Profile) {
	api.Handle(&p.Mux, func(context.Context, api.RestartChrome) (api.Health, error) {
		return d.tend(p.Name, func() ([]string, error) { return nil, p.Browser.RestartChrome(life) })
	})
	api.Handle(&p.Mux, func(_ context.Context, r api.SignIn) (api.Health, error) {
		return d.tend(p.Name, func() ([]string, error) { return nil, p.Browser.SignIn(life, r.On) })
	})
	api.Handle(&p.Mux, func(_ context.Context, r api.Adopt) (api.Health, error) {
		return d.tend(p.Name, func() ([]string, error) { return p.Browser.Adopt(life, r.Path) })
	})
	api.Handle(&p.Mux, func(_ context.Context, r api.BackUp) (logins.Snapshot, error) {
		d.Settings.Reload()
		return p.Browser.BackUp(life, r.AcceptLoss)
	})
	api.Handle(&p.Mux, func(_ context.Context, r api.Restore) (api.Health, error) {
		return d.tend(p.Name, func() ([]string, error) {
			done, err := p.Browser.RestoreLogins(life, r.Snapshot)
			return []string{done}, err
		})
	})
	api.Handle(&p.Mux, func(_ context.Context, r api.KeepRunning) (api.Health, error) {
		return d.tend(p.Name, func() ([]string, error) {
			return nil, p.Browser.Settings.EditState(func(state *config.State) { state.Stopped = !r.On })
		})
	})
}

func (d *Doctor) tend(only string, do func() (done []string, err error)) (api.Health, error) {
	d.Settings.Reload() // The person may have saved the file an instant ago.
	done, err := do()
	return api.Health{Done: done, Problems: d.problems(only)}, err
}

func (d *Doctor) examine(ctx context.Context, only string) (failures error) {
	for _, part := range d.parts(only) {
		_, err := part.Examine(ctx)
		failures = errors.Join(failures, err)
	}
	for _, p := range d.Profiles.All() {
		p.Browser.Gauge(ctx, true)
	}
	return failures
}

func (d *Doctor) repair(ctx context.Context, r api.Repair) (done []string, failures error) {
	for _, part := range d.parts(r.Profile) {
		more, err := part.Repair(ctx, r.Problem)
		for _, line := range more {
			if part.profile != "" {
				line += ", in profile " + part.profile
			}
			done = append(done, line)
		}
		failures = errors.Join(failures, err)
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
