// Package settings follows config.toml, state.json and sites.json, and keeps the last good reading of each.
package settings

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/profile"
)

const readEvery = 10 * time.Second // events hasten it

// Reading is the settings in force, and what is wrong with their files.
type Reading struct {
	Config    config.Config
	State     config.State
	ConfigErr error
	StateErr  error

	Dashboard    config.DashboardState
	DashboardErr error

	Salvaged   []config.Section // from a config.toml that has a mistake; they can only close sites
	Choices    config.SiteChoices
	ChoicesErr error
}

// Known says whether there is enough to go by. Guessing could start Chrome on the wrong profile.
func (r Reading) Known() bool { return r.Config.Version != 0 && r.State.Version != 0 }

// Store is one home's settings. Set its fields before use.
type Store struct {
	Home config.Home
	// ReadOnly leaves the home as it is, even if it has no state yet.
	ReadOnly bool
	// OnChange, if set, gets each new reading before the call that made it returns.
	OnChange func(Reading)

	Current latest.Value[Reading]

	turn    sync.Mutex // is held while the files are read or written; Current never waits for it
	unsaved []func(*config.State)

	unsavedChoices []func(*config.SiteChoices)
	remembered     bool // the last good copy is of the settings in force

	views   []*Store // see Of
	whole   *Store   // that this one is a view of, or nil
	profile string
}

// Serve reads the files whenever they change, until ctx ends.
func (s *Store) Serve(ctx context.Context) {
	var hints latest.Value[struct{}]
	watcher := profile.NewWatcher(func() { hints.Set(struct{}{}) })
	defer watcher.Close()
	for {
		_, hinted := hints.Watch()
		watcher.Watch(s.watched()...)
		s.Reload()
		watcher.Watch(s.watched()...) // Reload makes the home anew if it was deleted.
		select {
		case <-hinted:
		case <-time.After(readEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store) watched() []string {
	paths := []string{s.Home.Path(config.ConfigFile), s.Home.Path(config.StateFile)}
	if linked, err := filepath.EvalSymlinks(paths[0]); err == nil && !profile.Same(filepath.Dir(linked), string(s.Home)) {
		paths = append(paths, linked)
	}
	return paths
}

// Reload reads the files now.
func (s *Store) Reload() Reading {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.read(func(*config.State) {})
}

// EditState changes the state, or leaves it as it was if the change cannot be saved.
func (s *Store) EditState(edit func(*config.State)) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.read(edit).StateErr
}

// ErrUnsaved is wrapped by the error about a change that is in force, but only in memory.
var ErrUnsaved = errors.New("it is in force, but will end with the agent unless it can be saved first")

// ForceState changes the state even if that cannot be saved, as on a full disk, and keeps trying to save it.
func (s *Store) ForceState(edit func(*config.State)) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.unsaved = append(s.unsaved, edit)
	if err := s.read(func(*config.State) {}).StateErr; err != nil {
		return fmt.Errorf("%w: %w", ErrUnsaved, err)
	}
	return nil
}

func (s *Store) read(edit func(*config.State)) Reading {
	if s.whole != nil {
		return s.readThrough(edit)
	}
	last := s.Current.Get()
	var next Reading
	s.makeFolders()
	next.Config, next.ConfigErr = s.readConfig(last.Config)
	next.State, next.StateErr = s.readState(last.State, edit)
	next.Dashboard, next.DashboardErr = s.readDashboard(last.Dashboard, next.State)
	next.Choices, next.ChoicesErr = s.readChoices(last.Choices)
	if next.ConfigErr != nil {
		next.Salvaged = s.Home.SalvageSites()
	}
	if !reflect.DeepEqual(last.gist(), next.gist()) {
		s.Current.Set(next)
		if s.OnChange != nil {
			s.OnChange(next)
		}
		for _, view := range s.views {
			view.take(next)
		}
	}
	return s.Current.Get()
}

// gist is what tells one reading from another.
func (r Reading) gist() []any {
	return []any{r.Config, r.State, r.Dashboard, r.Salvaged, fmt.Sprint(r.Choices, r.ConfigErr, r.StateErr, r.DashboardErr, r.ChoicesErr)}
}

func (s *Store) readConfig(last config.Config) (config.Config, error) {
	read, err := s.Home.ConfigAfter(last)
	switch {
	case err != nil && last.Version == 0:
		last, _ = s.Home.LastGoodConfig()
		return last, err
	case err != nil:
		return last, err
	case !s.ReadOnly && (!s.remembered || !reflect.DeepEqual(read, last)):
		err := s.Home.Remember(read)
		s.remembered = err == nil
		if err != nil {
			slog.Warn("cannot keep a copy of the last good settings", "error", err)
		}
	}
	return read, nil
}

func (s *Store) readState(last config.State, edit func(*config.State)) (config.State, error) {
	if s.ReadOnly {
		return s.Home.PeekState()
	}
	force := func(state *config.State) {
		state.Paused, state.TakenOver = slices.Clone(state.Paused), slices.Clone(state.TakenOver) // Readers of Current hold the old ones.
		for _, edit := range s.unsaved {
			edit(state)
		}
	}
	state, err := s.Home.EditState(func(state *config.State) {
		if state.Version == 0 {
			*state = last // Clients' endpoints stay good even if the file is lost.
		}
		force(state)
		edit(state)
	})
	if err != nil {
		force(&last)
		return last, err
	}
	s.unsaved = nil
	return state, nil
}
