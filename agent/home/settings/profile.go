package settings

import (
	"os"
	"slices"

	"tabwarden/agent/home/config"
)

// Of returns the settings as they are for a named profile's Chrome, which follow these until stop is called.
// Its Home is the profile's own. Use only its Current, Reload and EditState.
func (s *Store) Of(profile string, onChange func(Reading)) (view *Store, stop func()) {
	s.turn.Lock()
	defer s.turn.Unlock()
	view = &Store{Home: s.Home.Of(profile), ReadOnly: s.ReadOnly, OnChange: onChange, whole: s, profile: profile}
	s.views = append(s.views, view)
	view.makeFolders()
	view.take(s.Current.Get())
	return view, func() {
		s.turn.Lock()
		defer s.turn.Unlock()
		s.views = slices.DeleteFunc(s.views, func(other *Store) bool { return other == view })
	}
}

func (s *Store) take(now Reading) {
	now.Config, now.State = now.Config.Of(s.whole.Home, s.profile), now.State.Of(s.profile)
	s.Current.Set(now)
	s.OnChange(now)
}

func (s *Store) readThrough(edit func(*config.State)) Reading {
	s.whole.turn.Lock()
	defer s.whole.turn.Unlock()
	s.whole.read(func(state *config.State) { state.EditOf(s.profile, edit) })
	return s.Current.Get()
}

// makeFolders is for each reading, since the whole home may have been deleted.
func (s *Store) makeFolders() {
	if !s.ReadOnly {
		_ = os.MkdirAll(s.Home.Path(config.LogDir), 0o700)
	}
	for _, view := range s.views {
		view.makeFolders()
	}
}
