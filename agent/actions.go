package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/config"
	"tabwarden/agent/control"
	"tabwarden/agent/gate0"
	"tabwarden/agent/owner"
	"tabwarden/agent/supervisor"
	"tabwarden/chrome/profile"
)

// Do carries out an action from the menu or the control socket.
func (a *agent) Do(ctx context.Context, action control.Action) (result control.Result, err error) {
	if action.Session != "" {
		if err := owner.CheckName(action.Session); err != nil {
			return result, err
		}
	}
	switch action.Verb {
	case control.List, control.Open, control.Claim, control.Show, control.Release, control.Close:
		result.Tabs, err = a.editStrip(ctx, action)
	case control.Tidy:
		result.Tabs, err = a.tidy(ctx, action.Age, action.DryRun)
	case control.AskPerson:
		err = a.ask(ctx, action)
	case control.Done:
		err = a.asks.finish(action)
	case control.Resume:
		err = a.resume(action.Session)
	case control.RunGate0:
		if verdict := Gate0(ctx, a.Home, a, gate0.Request{Phase: "menu"}); !verdict.Pass {
			err = errors.New(verdict.String())
		}
	case control.Recorded:
		a.readRecord(ctx)
	case control.Quit:
		a.quit()
	default:
		// A restart or a repair that stopped halfway, because its caller left, could lose tabs.
		return maintain(a.life, a.supervisor, action)
	}
	return result, err
}

// maintain carries out the actions that need only a supervisor, and so work with the agent down.
func maintain(ctx context.Context, s *supervisor.Supervisor, action control.Action) (result control.Result, err error) {
	switch action.Verb {
	case control.Examine:
		_, err = s.Examine(ctx)
	case control.Repair:
		result.Done, err = s.Repair(ctx, action.Problem)
	case control.RestartChrome:
		err = s.RestartChrome(ctx)
	case control.SignIn:
		err = s.SignIn(ctx, action.On)
	case control.Adopt:
		result.Done, err = s.Adopt(ctx, action.Path, profile.Keychain(action.Keychain))
	case control.KeepRunning:
		err = s.EditState(func(state *config.State) { state.Stopped = !action.On })
	case control.Pause:
		err = s.EditState(func(state *config.State) {
			if action.Session == "" {
				state.PausedAll = true
			} else if !slices.Contains(state.Paused, action.Session) {
				state.Paused = append(state.Paused, action.Session)
			}
		})
	default:
		err = fmt.Errorf("this agent cannot %q: restart it, so that it is the same release as the command", action.Verb)
	}
	result.Problems = s.Snapshot.Get().Problems
	return result, err
}

// resume ends a session's pause, or every pause. Resuming one session during a pause of all leaves
// the other sessions of the moment paused.
func (a *agent) resume(session string) error {
	var others []string
	for _, s := range a.status().Sessions {
		if s.Paused && session != "" && s.Name != session {
			others = append(others, s.Name)
		}
	}
	return a.supervisor.EditState(func(state *config.State) { state.PausedAll, state.Paused = false, others })
}

// stripPatience covers a restart of Chrome.
const stripPatience = 15 * time.Second

// readStrip reads the strip, and waits for Chrome if it is on its way.
func (a *agent) readStrip(ctx context.Context) (*supervisor.Tabs, owner.Strip, error) {
	wait, cancel := context.WithTimeout(ctx, stripPatience)
	defer cancel()
	seen, _ := a.supervisor.Snapshot.Await(wait, func(s supervisor.Snapshot) bool {
		return s.Tabs != nil || len(s.Problems) > 0 || s.Chrome.State == "stopped" || s.Chrome.State == "signin"
	})
	if seen.Tabs == nil {
		return nil, owner.Strip{}, errors.New("the tab strip is out of reach, as Chrome or its extension is not ready: see `tabwarden status`")
	}
	strip, err := seen.Tabs.Strip(wait)
	return seen.Tabs, strip, err
}

// editStrip carries out an action on tabs, and returns those tabs as it left them.
func (a *agent) editStrip(ctx context.Context, action control.Action) ([]owner.Tab, error) {
	editor, strip, err := a.readStrip(ctx)
	if err != nil {
		return nil, err
	}
	if action.Verb == control.Open {
		a.sessions.touch(action.Session)
		tab, err := editor.Open(ctx, action.Session, action.URL)
		return []owner.Tab{tab}, err
	}
	tabs, err := choose(strip, action, a.tabToShow(action.Session))
	if err != nil || action.Verb == control.List {
		return tabs, err
	}
	for _, tab := range tabs {
		switch action.Verb {
		case control.Claim:
			err = errors.Join(err, editor.Claim(ctx, tab.ID, action.Session))
		case control.Show:
			err = errors.Join(err, editor.Show(ctx, tab.ID))
		case control.Release:
			err = errors.Join(err, editor.Release(ctx, tab.ID))
		default:
			err = errors.Join(err, editor.Close(ctx, tab))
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

// choose finds the tabs that an action is about.
func choose(strip owner.Strip, action control.Action, preferred int) ([]owner.Tab, error) {
	if action.Tab == 0 {
		tabs := strip.Of(action.Session)
		switch {
		case action.Session == "" && action.Verb == control.List:
			return strip.Tabs, nil
		case action.Session == "" || action.Verb == control.Claim:
			return nil, errors.New("name a tab or a session")
		case action.Verb != control.Show:
			return tabs, nil
		case len(tabs) == 0:
			return nil, fmt.Errorf("session %q has no tabs", action.Session)
		}
		at := max(0, slices.IndexFunc(tabs, func(tab owner.Tab) bool { return tab.ID == preferred }))
		return tabs[at : at+1], nil
	}
	switch tab, open := strip.Tab(action.Tab); {
	case !open:
		return nil, fmt.Errorf("there is no tab %d: `tabwarden tabs` lists them", action.Tab)
	case action.Verb == control.Close && tab.Session() == "":
		return nil, fmt.Errorf("tab %d is the person's, and only they close their tabs", tab.ID)
	case action.Verb != control.Claim && action.Session != "" && tab.Session() != action.Session:
		return nil, fmt.Errorf("tab %d does not belong to session %q", tab.ID, action.Session)
	default:
		return []owner.Tab{tab}, nil
	}
}
