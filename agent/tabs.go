package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/model"
)

func (a *agent) tabActions() actions {
	edit := func(ctx context.Context, action api.Action) (api.Result, error) {
		tabs, err := a.editStrip(ctx, action)
		return api.Result{Tabs: tabs}, err
	}
	tidy := func(ctx context.Context, action api.Action) (api.Result, error) {
		tabs, err := a.tidy(ctx, action.Age, action.DryRun)
		return api.Result{Tabs: tabs}, err
	}
	return actions{
		api.List: edit, api.Open: edit, api.Claim: edit, api.Show: edit, api.Release: edit, api.Close: edit,
		api.Tidy: tidy,
	}
}

// stripPatience covers a restart of Chrome.
const stripPatience = 15 * time.Second

// readStrip reads the strip, and waits for Chrome if it is on its way.
func (a *agent) readStrip(ctx context.Context) (*browser.Tabs, model.Strip, error) {
	wait, cancel := context.WithTimeout(ctx, stripPatience)
	defer cancel()
	seen, _ := a.supervisor.Snapshot.Await(wait, func(s browser.Snapshot) bool {
		return s.Tabs != nil || len(a.problems()) > 0 || s.Chrome.Is(model.ChromeStopped, model.ChromeSigningIn)
	})
	if seen.Tabs == nil {
		return nil, model.Strip{}, errors.New("the tab strip is out of reach, as Chrome or its extension is not ready: see `tabwarden status`")
	}
	strip, err := seen.Tabs.Strip(wait)
	return seen.Tabs, strip, err
}

// editStrip carries out an action on tabs, and returns those tabs as it left them.
func (a *agent) editStrip(ctx context.Context, action api.Action) ([]model.Tab, error) {
	editor, strip, err := a.readStrip(ctx)
	if err != nil {
		return nil, err
	}
	if action.Verb == api.Open {
		tab, err := a.open(ctx, editor, action.Session, action.URL)
		return []model.Tab{tab}, err
	}
	tabs, err := choose(strip, action, a.tabToShow(action.Session))
	if err != nil || action.Verb == api.List {
		return tabs, err
	}
	for _, tab := range tabs {
		switch action.Verb {
		case api.Claim:
			if refusal := a.gateway.AdmitTab(action.Session, tab); refusal != nil {
				return nil, refusal
			}
			err = errors.Join(err, editor.Claim(ctx, tab.ID, action.Session))
		case api.Show:
			err = errors.Join(err, editor.Show(ctx, tab.ID))
		case api.Release:
			err = errors.Join(err, editor.Release(ctx, tab.ID))
		default:
			// "Close its tabs" does not mean one that has been taken back meanwhile.
			if failure := editor.Close(ctx, tab); action.Tab != 0 || !errors.Is(failure, browser.ErrChangedHands) {
				err = errors.Join(err, failure)
			}
		}
	}
	strip = a.supervisor.Snapshot.Get().Strip
	for i, tab := range tabs {
		if now, open := strip.Tab(tab.ID); open {
			tabs[i] = now
		}
	}
	return tabs, err
}

// open opens a tab for a session that is not paused.
func (a *agent) open(ctx context.Context, editor *browser.Tabs, session, url string) (model.Tab, error) {
	if state := a.settings.Current.Get().State; state.PausedAll || slices.Contains(state.Paused, session) {
		return model.Tab{}, fmt.Errorf("session %q is paused: run `tabwarden resume --session %[1]q`", session)
	}
	if err := a.gateway.ExpectPage(ctx, session, url); err != nil {
		return model.Tab{}, err
	}
	return editor.Open(ctx, session, url)
}

// choose finds the tabs that an action is about.
func choose(strip model.Strip, action api.Action, preferred int) ([]model.Tab, error) {
	if action.Tab == 0 {
		tabs := strip.Of(action.Session)
		switch {
		case action.Session == "" && action.Verb == api.List:
			return strip.Tabs, nil
		case action.Session == "" || action.Verb == api.Claim:
			return nil, errors.New("name a tab or a session")
		case action.Verb != api.Show:
			return tabs, nil
		case len(tabs) == 0:
			return nil, fmt.Errorf("session %q has no tabs", action.Session)
		}
		at := max(0, slices.IndexFunc(tabs, func(tab model.Tab) bool { return tab.ID == preferred }))
		return tabs[at : at+1], nil
	}
	switch tab, open := strip.Tab(action.Tab); {
	case !open:
		return nil, fmt.Errorf("there is no tab %d: `tabwarden tabs` lists them", action.Tab)
	case action.Verb == api.Close && tab.Session() == "":
		return nil, fmt.Errorf("tab %d is the person's, and only they close their tabs", tab.ID)
	case action.Verb != api.Claim && action.Session != "" && tab.Session() != action.Session:
		return nil, fmt.Errorf("tab %d does not belong to session %q", tab.ID, action.Session)
	default:
		return []model.Tab{tab}, nil
	}
}
