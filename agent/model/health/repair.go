package health

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// RepairEach repairs the problem with that code, or every problem that has a repair, and says what
// it has done. One repair can uncover the next problem, so it examines again after each, but it
// tries none twice.
func RepairEach(code string, examine func() []Problem, repair func(code string) (outcome string, err error)) (done []string, failures error) {
	for tried := map[string]bool{}; ; {
		problems := examine()
		next := slices.IndexFunc(problems, func(p Problem) bool {
			return p.Repair != "" && !tried[p.Code] && cmp.Or(code, p.Code) == p.Code
		})
		if next < 0 {
			return done, failures
		}
		name := problems[next].Code
		tried[name] = true
		if outcome, err := repair(name); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			done = append(done, name+": "+outcome)
		}
	}
}

// OfPort is a problem with a port. One that the person chose, in the named setting, has no repair.
func (k Kind) OfPort(chosen int, setting string) Kind {
	if chosen == 0 {
		return k
	}
	return k.Manual("Quit that program, or change " + setting + " in config.toml.")
}
