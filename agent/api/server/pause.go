package server

import (
	"context"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
)

// HandlePauses has the verbs that pause and resume. They work even on a full disk.
func HandlePauses(mux *api.Mux, store *settings.Store, status func() model.Status) {
	api.Handle(mux, func(_ context.Context, r api.Pause) (api.Notes, error) {
		return notesOf(store.ForceState(func(state *config.State) { Pause(state, r.Session) }))
	})
	api.Handle(mux, func(_ context.Context, r api.Resume) (api.Notes, error) {
		present := status().Sessions
		return notesOf(store.ForceState(func(state *config.State) { resume(state, r.Session, present) }))
	})
}

// Pause pauses a session, or every session if it is "".
func Pause(state *config.State, session string) {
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
			Pause(state, other.Name)
		}
	}
	state.PausedAll = false
	state.Paused = slices.DeleteFunc(state.Paused, func(name string) bool { return session == "" || name == session })
}
