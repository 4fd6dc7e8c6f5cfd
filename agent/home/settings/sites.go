package settings

import (
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/home/config"
)

// ForceChoices changes the choices about sites, as ForceState changes the state.
func (s *Store) ForceChoices(edit func(*config.SiteChoices)) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.unsavedChoices = append(s.unsavedChoices, edit)
	if err := s.read(func(*config.State) {}).ChoicesErr; err != nil {
		return fmt.Errorf("%w: %w", ErrUnsaved, err)
	}
	return nil
}

// readChoices also drops each yes whose time is up. A file that is lost is written again.
func (s *Store) readChoices(last config.SiteChoices) (config.SiteChoices, error) {
	saved, err := s.Home.SiteChoices()
	choices := saved
	if saved.Version == 0 {
		choices = last
	}
	choices.KeptOff, choices.Yeses = slices.Clone(choices.KeptOff), slices.Clone(choices.Yeses) // Readers of Current hold the old ones.
	choices.Confirm, choices.Reads = slices.Clone(choices.Confirm), slices.Clone(choices.Reads)
	for _, edit := range s.unsavedChoices {
		edit(&choices)
	}
	choices.Yeses = slices.DeleteFunc(choices.Yeses, func(yes config.Yes) bool { return !time.Now().Before(yes.Until) })
	if err != nil {
		return choices, err
	}
	choices.Version = 1
	if !s.ReadOnly && saved.Version+len(choices.KeptOff)+len(choices.Confirm)+len(choices.Reads)+len(choices.Yeses) > 0 {
		err = config.WriteJSON(s.Home.Path(config.ChoicesFile), choices)
	}
	if err == nil {
		s.unsavedChoices = nil
	}
	return choices, err
}
