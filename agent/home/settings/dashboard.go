package settings

import (
	"cmp"
	"errors"

	"tabwarden/agent/home/config"
)

// DashboardPort is the port that the dashboard is served on, or 0 before there is one.
func (r Reading) DashboardPort() int { return cmp.Or(r.Config.Dashboard.Port, r.Dashboard.Port) }

// EditDashboard changes what was chosen for the dashboard. Whatever edit unsets is chosen afresh.
func (s *Store) EditDashboard(edit func(*config.DashboardState)) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	now := s.Current.Get()
	if now.DashboardErr != nil {
		return now.DashboardErr
	}
	edit(&now.Dashboard)
	if err := config.WriteJSON(s.Home.Path(config.DashboardFile), now.Dashboard.Completed(now.State)); err != nil {
		return err
	}
	return s.read(func(*config.State) {}).DashboardErr
}

// readDashboard writes a lost or corrupt file anew, as it has nothing that a person would miss.
func (s *Store) readDashboard(last config.DashboardState, state config.State) (config.DashboardState, error) {
	path := s.Home.Path(config.DashboardFile)
	var read config.DashboardState
	switch err := config.ReadJSON(path, &read); {
	case errors.Is(err, config.ErrCorrupt) || err == nil && read.Version == 0:
		read = last
	case err != nil:
		return last, err
	}
	if s.ReadOnly {
		return read, nil
	}
	read = read.Completed(state)
	return read, config.WriteJSON(path, read)
}
