package agent

import (
	"context"
	"fmt"
	"maps"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

// actions says how to carry out some verbs.
type actions map[api.Verb]func(context.Context, api.Action) (api.Result, error)

// Do carries out an action from the menu or the control socket.
func (a *agent) Do(ctx context.Context, action api.Action) (api.Result, error) {
	all := actions{api.Quit: withNoResult(func(context.Context, api.Action) error {
		a.quit()
		return nil
	})}
	for _, some := range []actions{a.withPrivateTabs(a.tabActions()), a.pauseActions(), a.fileActions(), a.askActions(), a.siteActions(), a.stripActions(), a.gate0Actions(), a.dashboardActions(), a.maintenance(a.life)} {
		maps.Copy(all, some)
	}
	return all.do(ctx, action)
}

func (table actions) do(ctx context.Context, action api.Action) (api.Result, error) {
	if action.Session != "" {
		if err := model.CheckName(action.Session); err != nil {
			return api.Result{}, err
		}
	}
	do, known := table[action.Verb]
	if !known {
		return api.Result{}, fmt.Errorf("this agent cannot %q: restart it, so that it is the same release as the command", action.Verb)
	}
	return do(ctx, action)
}

func withNoResult(do func(context.Context, api.Action) error) func(context.Context, api.Action) (api.Result, error) {
	return func(ctx context.Context, action api.Action) (api.Result, error) {
		return api.Result{}, do(ctx, action)
	}
}
