package server

import (
	"slices"
	"strings"
	"testing"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

func TestResume(t *testing.T) {
	// What is present was read before the edit, and knows nothing of a pause that came in between.
	present := []model.Session{{Name: "shop", Paused: true}, {Name: "bank"}}
	for name, c := range map[string]struct {
		before  config.State
		session string
		want    []string
	}{
		"one, as another is paused":  {config.State{Paused: []string{"shop", "bank", "new"}}, "shop", []string{"bank", "new"}},
		"one, and no other is":       {config.State{Paused: []string{"shop"}}, "shop", nil},
		"one, during a pause of all": {config.State{PausedAll: true, Paused: []string{"new"}}, "shop", []string{"new", "bank"}},
		"all":                        {config.State{PausedAll: true, Paused: []string{"new"}}, "", nil},
	} {
		if resume(&c.before, c.session, present); c.before.PausedAll || !slices.Equal(c.before.Paused, c.want) {
			t.Errorf("%s: got %+v, want %q", name, c.before, c.want)
		}
	}
}

func TestHandingBackEndsOnlyTheTakeOversOwnPause(t *testing.T) {
	steps := map[string]func(*config.State){
		"take":         func(s *config.State) { takeOver(s, "shop") },
		"pause":        func(s *config.State) { Pause(s, "shop") },
		"pause-all":    func(s *config.State) { Pause(s, "") },
		"resume":       func(s *config.State) { resume(s, "shop", nil) },
		"resume-other": func(s *config.State) { resume(s, "bank", []model.Session{{Name: "shop"}}) },
	}
	for story, want := range map[string]bool{
		"take": false, "take take": false, "pause resume take": false,
		"pause take": true, "take pause": true, "take pause take": true, "take resume pause": true,
		"take pause-all": true, "pause-all take": true, "take pause-all resume-other": true,
	} {
		var state config.State
		for step := range strings.FieldsSeq(story) {
			steps[step](&state)
		}
		handBack(&state, "shop")
		if paused := state.PausedAll || slices.Contains(state.Paused, "shop"); paused != want || len(state.TakenOver) > 0 {
			t.Errorf("%s: %+v", story, state)
		}
	}
}
