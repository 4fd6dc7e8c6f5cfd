package server

import (
	"slices"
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
