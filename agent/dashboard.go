package agent

import (
	"context"
	"fmt"

	"tabwarden/agent/control"
	"tabwarden/agent/owner"
)

func (a *agent) dashboardActions() actions {
	return actions{control.Screenshot: a.screenshot}
}

func (a *agent) screenshot(ctx context.Context, action control.Action) (control.Result, error) {
	tab, err := a.tabToPicture(ctx, action)
	if err != nil {
		return control.Result{}, err
	}
	picture, err := a.gateway.ScreenshotOf(ctx, tab, "png")
	return control.Result{Tabs: []owner.Tab{tab}, Picture: picture}, err
}

// tabToPicture is the tab that Show would choose, or a private one if the session has no other.
func (a *agent) tabToPicture(ctx context.Context, action control.Action) (owner.Tab, error) {
	_, strip, err := a.readStrip(ctx)
	if err != nil {
		return owner.Tab{}, err
	}
	if action.Tab == 0 && action.Session != "" && len(strip.Of(action.Session)) == 0 {
		if tabs, _ := a.privateTabs(ctx, action.Session); len(tabs) > 0 {
			return tabs[0], nil
		}
	}
	action.Verb = control.Show
	tabs, err := choose(strip, action, a.tabToShow(action.Session))
	if err != nil {
		return owner.Tab{}, err
	} else if tabs[0].Session() == "" {
		return owner.Tab{}, fmt.Errorf("tab %d is the person's, and only a session's tab is ever pictured", tabs[0].ID)
	}
	return tabs[0], nil
}
