package settings

import (
	"context"
	"errors"
	"syscall"

	"tabwarden/agent/config"
	"tabwarden/agent/health"
	"tabwarden/chrome/profile"
)

// Problems lists what was wrong at the last reading.
func (s *Store) Problems() (problems []health.Problem) {
	r := s.Current.Get()
	if errors.Is(r.ConfigErr, syscall.EMFILE) {
		return []health.Problem{health.OutOfDescriptors.With()}
	} else if r.ConfigErr != nil {
		problems = append(problems, health.BadConfig.With(r.ConfigErr))
	}
	if errors.Is(r.StateErr, config.ErrCorrupt) {
		problems = append(problems, health.FileCorrupt.With(s.Home.Path(config.StateFile)))
	} else if r.StateErr != nil {
		problems = append(problems, health.OfFile(r.StateErr))
	} else if r.DashboardErr != nil {
		problems = append(problems, health.OfFile(r.DashboardErr))
	}
	if id, err := config.MachineID(); err != nil {
		problems = append(problems, health.NoMachineID.With())
	} else if r.StateErr == nil && r.State.Version != 0 && id != r.State.MachineID {
		problems = append(problems, health.WrongHost.With())
	}
	return problems
}

// Examine reads the files now, and lists what is wrong.
func (s *Store) Examine(context.Context) ([]health.Problem, error) {
	s.Reload()
	return s.Problems(), nil
}

// Repair repairs the problem with that code, or every problem, and says what it has done.
func (s *Store) Repair(ctx context.Context, code string) ([]string, error) {
	examine := func() []health.Problem {
		problems, _ := s.Examine(ctx)
		return problems
	}
	return health.RepairEach(code, examine, func(code string) (string, error) {
		if code == health.WrongHost.Code {
			return "pinned this machine", s.EditState(func(state *config.State) { state.MachineID = "" })
		}
		aside, err := profile.MoveAside(s.Home.Path(config.StateFile))
		return "moved to " + aside, err
	})
}
