package agent

import (
	"context"
	"errors"
	"maps"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/activity"
	"tabwarden/extension"
	"tabwarden/launchd"
)

// StandIn does an agent's checks and repairs from this process, for when the agent is down.
func StandIn(ctx context.Context, home config.Home, action api.Action) (api.Result, error) {
	s := &browser.Supervisor{Home: home, Headless: !launchd.HasDesktop(ctx), Gateway: &gateway.Gateway{}}
	if action.Verb != api.Examine {
		lock, err := lockHome(home)
		if errors.Is(err, errLocked) {
			return api.Result{}, errors.New("an agent holds the home but does not answer: run `tabwarden restart`")
		} else if err != nil {
			return api.Result{}, err
		}
		defer lock.Close()
		s.Mode = browser.Repairing
	}
	d := newDoctor(s)
	defer s.Start(ctx)()
	table := d.maintenance(ctx)
	table[api.Pause] = withNoResult(func(context.Context, api.Action) error {
		return d.settings.EditState(func(state *config.State) { pause(state, action.Session) })
	})
	maps.Copy(table, d.choiceActions(func(...activity.Event) {}))
	result, err := table.do(ctx, action)
	result.Problems = append([]health.Problem{health.AgentDown.With()}, result.Problems...)
	return result, err
}

// StatusWhileDown is what can be said of the home without the agent, and without asking Chrome.
func StatusWhileDown(ctx context.Context, home config.Home) model.Status {
	seen := browser.Snapshot{
		Chrome:    model.Chrome{}.In(model.ChromeUnknown),
		Extension: model.Extension{ID: extension.ID, Path: home.Path(config.ExtensionDir)},
		Problems:  []health.Problem{health.AgentDown.With()},
	}
	if _, err := home.Config(); err != nil {
		seen.Problems = append(seen.Problems, health.BadConfig.With(err))
	}
	_ = config.ReadJSON(home.Path(config.StateFile), &seen.State) // `doctor` reports a file that is corrupt.
	choices, _ := home.SiteChoices()
	status := withChoices(summarise(seen, nil), choices)
	tally, _ := tallyOf(ctx, home)
	status.Gate0 = digest(tally, status, time.Now())
	return status
}
