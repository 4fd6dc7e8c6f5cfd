package agent

import (
	"context"

	"tabwarden/agent/browser"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

// capacity is the patient that has a problem for each session that is full.
type capacity struct {
	settings   *settings.Store
	supervisor *browser.Supervisor
}

func (c capacity) Problems() []health.Problem {
	seen := c.supervisor.Snapshot.Get()
	if seen.Tabs == nil {
		return nil
	}
	return fullSessions(seen.Strip, c.settings.Current.Get().Config.Sessions.MaxTabs)
}

func fullSessions(strip model.Strip, maxTabs int) (problems []health.Problem) {
	if len(strip.Tabs) < maxTabs {
		return nil
	}
	for _, session := range strip.Sessions() {
		if tabs := len(strip.Of(session)); tabs >= maxTabs {
			problems = append(problems, health.SessionFull.With(session, tabs))
		}
	}
	return problems
}

func (c capacity) Examine(context.Context) ([]health.Problem, error) { return c.Problems(), nil }

// Repair does nothing, as only the person can say which tabs may go.
func (c capacity) Repair(context.Context, string) ([]string, error) { return nil, nil }
