package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/browser/journal"
	"tabwarden/agent/browser/logout"
	"tabwarden/agent/gateway/port"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/profile"
)

// patient is a part that can have problems.
type patient interface {
	// Problems lists them as they were last seen, and never waits.
	Problems() []health.Problem
	// Examine makes every check now, the slow ones too.
	Examine(ctx context.Context) ([]health.Problem, error)
	// Repair repairs the problem with that code, or every problem, and says what it has done.
	Repair(ctx context.Context, code string) (done []string, err error)
}

// doctor holds the parts that are examined and repaired, with the agent up or down.
type doctor struct {
	settings      *settings.Store
	port          *port.Port
	dashboardPort *port.Port
	recordCheck   *recordCheck
	supervisor    *browser.Supervisor
	disks         *checkup
	descriptors   *checkup
	gauges        *latest.Value[gauges]
	journal       *journal.Journal // nil with the agent down
	logout        *logout.Watch
	unattended    *unattended
}

func newDoctor(s *browser.Supervisor) doctor {
	s.Settings = &settings.Store{Home: s.Home, ReadOnly: s.Mode == browser.Observing}
	d := doctor{
		settings: s.Settings, port: &port.Port{For: port.Gateway, Settings: s.Settings}, recordCheck: &recordCheck{home: s.Home}, supervisor: s,
		dashboardPort: &port.Port{For: port.Dashboard, Settings: s.Settings},
		descriptors:   &checkup{look: descriptorProblems}, gauges: &latest.Value[gauges]{}, logout: &logout.Watch{},
		unattended: newUnattended(s.Settings),
	}
	d.disks = &checkup{look: func() []health.Problem {
		return resources.Disks(string(s.Home), cmp.Or(d.settings.Current.Get().Config.Chrome.Profile, string(s.Home)))
	}}
	if s.Mode == browser.Supervising {
		d.journal, s.HoldOff = keepJournal(s), d.logout.UnderWay
	}
	return d
}

// patients come in the order in which they depend on each other.
func (d doctor) patients() []patient {
	return []patient{
		d.disks, d.descriptors, d.settings, d.port, d.dashboardPort, d.recordCheck, d.supervisor, capacity{d.settings, d.supervisor},
		&d.supervisor.Gateway.Mover, d.unattended,
	}
}

func (d doctor) problems() []health.Problem {
	problems := []health.Problem{}
	for _, p := range d.patients() {
		for _, problem := range p.Problems() {
			if !slices.Contains(problems, problem) { // Several parts may meet the same cause.
				problems = append(problems, problem)
			}
		}
	}
	return append(problems, floodProblems(d.supervisor.Snapshot.Get().Strip)...)
}

func (d doctor) examine(ctx context.Context, _ api.Action) (done []string, failures error) {
	for _, p := range d.patients() {
		_, err := p.Examine(ctx)
		failures = errors.Join(failures, err)
	}
	d.gauge(ctx, true)
	return nil, failures
}

func (d doctor) repair(ctx context.Context, action api.Action) (done []string, failures error) {
	for _, p := range d.patients() {
		more, err := p.Repair(ctx, action.Problem)
		done, failures = append(done, more...), errors.Join(failures, err)
	}
	return done, failures
}

// maintenance is the actions that work with the agent down. They last as long as life does, since a
// restart or a repair that stopped halfway, because its caller left, could lose tabs.
func (d doctor) maintenance(life context.Context) actions {
	table := actions{}
	for verb, do := range map[api.Verb]func(context.Context, api.Action) ([]string, error){
		api.Examine: d.examine,
		api.Repair:  d.repair,
		api.RestartChrome: func(ctx context.Context, _ api.Action) ([]string, error) {
			return nil, d.supervisor.RestartChrome(ctx)
		},
		api.SignIn: func(ctx context.Context, action api.Action) ([]string, error) {
			return nil, d.supervisor.SignIn(ctx, action.On)
		},
		api.Adopt: func(ctx context.Context, action api.Action) ([]string, error) {
			return d.supervisor.Adopt(ctx, action.Path, profile.Keychain(action.Keychain))
		},
		api.OpenEveryday: func(context.Context, api.Action) ([]string, error) {
			return nil, OpenEveryday(d.settings.Home)
		},
		api.KeepRunning: func(_ context.Context, action api.Action) ([]string, error) {
			return nil, d.settings.EditState(func(state *config.State) { state.Stopped = !action.On })
		},
	} {
		table[verb] = func(_ context.Context, action api.Action) (api.Result, error) {
			d.settings.Reload() // The person may have saved the file an instant ago.
			done, err := do(life, action)
			return api.Result{Done: done, Problems: d.problems()}, err
		}
	}
	return table
}

// logProblems logs each problem as it appears.
func (a *agent) logProblems(ctx context.Context) {
	var known []health.Problem
	for range a.news.Follow(ctx) {
		now := a.problems()
		for _, problem := range now {
			if !slices.Contains(known, problem) {
				slog.Warn(problem.Message, "code", problem.Code, "fix", problem.Fix)
			}
		}
		known = now
	}
}
