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
	api.Handle(mux, func(_ context.Context, r api.TakeOver) (api.Notes, error) {
		if err := model.CheckName(r.Session); err != nil {
			return api.Notes{}, err
		}
		return notesOf(store.ForceState(func(state *config.State) { takeOver(state, r.Session) }))
	})
	api.Handle(mux, func(_ context.Context, r api.HandBack) (api.Notes, error) {
		return notesOf(store.ForceState(func(state *config.State) { handBack(state, r.Session) }))
	})
}

// Pause pauses a session, or every session if it is "".
func Pause(state *config.State, session string) {
	if session == "" {
		state.PausedAll = true
	} else if !slices.Contains(state.Paused, session) {
		state.Paused = append(state.Paused, session)
	}
	state.TakenOver = without(state.TakenOver, session)
}

func takeOver(state *config.State, session string) {
	if !slices.Contains(state.Paused, session) {
		state.Paused, state.TakenOver = append(state.Paused, session), append(state.TakenOver, session)
	}
}

func handBack(state *config.State, session string) {
	if slices.Contains(state.TakenOver, session) {
		state.Paused, state.TakenOver = without(state.Paused, session), without(state.TakenOver, session)
	}
}

func without(names []string, session string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == session })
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
	state.Paused, state.TakenOver = without(state.Paused, session), without(state.TakenOver, session)
	if session == "" {
		state.Paused, state.TakenOver = nil, nil
	}
}
