package settings

import (
	"context"
	"errors"
	"syscall"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/health"
	"tabwarden/chrome/profile"
)

// Problems lists what was wrong at the last reading.
func (s *Store) Problems() (problems []health.Problem) {
	r := s.Current.Get()
	if errors.Is(r.ConfigErr, syscall.EMFILE) {
		return []health.Problem{health.OutOfDescriptors.With()}
	} else if r.ConfigErr != nil {
		problems = append(problems, closingAll(health.BadConfig.With(r.ConfigErr), r.Config.Version == 0))
	}
	switch {
	case r.StateErr != nil:
		problems = append(problems, s.problemWith(config.StateFile, r.StateErr))
	case r.ChoicesErr != nil:
		problems = append(problems, closingAll(s.problemWith(config.ChoicesFile, r.ChoicesErr), r.Choices.Version == 0))
	case r.DashboardErr != nil:
		problems = append(problems, health.OfFile(r.DashboardErr))
	}
	if id, err := config.MachineID(); err != nil {
		problems = append(problems, health.NoMachineID.With())
	} else if r.StateErr == nil && r.State.Version != 0 && id != r.State.MachineID {
		problems = append(problems, health.WrongHost.With())
	}
	return problems
}

func (s *Store) problemWith(file string, err error) health.Problem {
	if errors.Is(err, config.ErrCorrupt) {
		return health.FileCorrupt.With(s.Home.Path(file))
	}
	return health.OfFile(err)
}

// closingAll adds to a problem that it closes every site, if there is no good reading to go by.
func closingAll(problem health.Problem, unknown bool) health.Problem {
	if unknown {
		problem.Message += " Every site is closed to agents until that is mended."
	}
	return problem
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
		file := config.ChoicesFile
		if errors.Is(s.Current.Get().StateErr, config.ErrCorrupt) {
			file = config.StateFile
		}
		aside, err := profile.MoveAside(s.Home.Path(file))
		return "moved to " + aside, err
	})
}
