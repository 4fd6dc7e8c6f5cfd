package agent

import (
	"context"
	"fmt"
	"maps"

	"tabwarden/agent/control"
	"tabwarden/agent/owner"
)

// actions says how to carry out some verbs.
type actions map[control.Verb]func(context.Context, control.Action) (control.Result, error)

// Do carries out an action from the menu or the control socket.
func (a *agent) Do(ctx context.Context, action control.Action) (control.Result, error) {
	all := actions{control.Quit: withNoResult(func(context.Context, control.Action) error {
		a.quit()
		return nil
	})}
	for _, some := range []actions{a.withPrivateTabs(a.tabActions()), a.pauseActions(), a.fileActions(), a.askActions(), a.siteActions(), a.stripActions(), a.gate0Actions(), a.dashboardActions(), a.maintenance(a.life)} {
		maps.Copy(all, some)
	}
	return all.do(ctx, action)
}

func (table actions) do(ctx context.Context, action control.Action) (control.Result, error) {
	if action.Session != "" {
		if err := owner.CheckName(action.Session); err != nil {
			return control.Result{}, err
		}
	}
	do, known := table[action.Verb]
	if !known {
		return control.Result{}, fmt.Errorf("this agent cannot %q: restart it, so that it is the same release as the command", action.Verb)
	}
	return do(ctx, action)
}

func withNoResult(do func(context.Context, control.Action) error) func(context.Context, control.Action) (control.Result, error) {
	return func(ctx context.Context, action control.Action) (control.Result, error) {
		return control.Result{}, do(ctx, action)
	}
}
