package agent

import (
	"context"
	"errors"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
)

func (a *agent) pauseActions() actions {
	return actions{
		api.Pause: func(_ context.Context, action api.Action) (api.Result, error) {
			return a.forceState(func(state *config.State) { pause(state, action.Session) })
		},
		api.Resume: func(_ context.Context, action api.Action) (api.Result, error) {
			present := a.status().Sessions
			return a.forceState(func(state *config.State) { resume(state, action.Session, present) })
		},
	}
}

// forceState makes a change that has to work even on a full disk.
func (a *agent) forceState(edit func(*config.State)) (api.Result, error) {
	err := a.settings.ForceState(edit)
	if errors.Is(err, settings.ErrUnsaved) {
		return api.Result{Done: []string{err.Error()}, Problems: a.problems()}, nil
	}
	return api.Result{Problems: a.problems()}, err
}

// pause pauses a session, or every session if it is "".
func pause(state *config.State, session string) {
	if session == "" {
		state.PausedAll = true
	} else if !slices.Contains(state.Paused, session) {
		state.Paused = append(state.Paused, session)
	}
}

// resume ends a session's pause, or every pause. Resuming one session during a pause of all leaves
// the others that are present paused.
func resume(state *config.State, session string, present []model.Session) {
	if state.PausedAll {
		for _, other := range present {
			pause(state, other.Name)
		}
	}
	state.PausedAll = false
	state.Paused = slices.DeleteFunc(state.Paused, func(name string) bool { return session == "" || name == session })
}
