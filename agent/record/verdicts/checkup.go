package verdicts

import (
	"context"
	"errors"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

// Checkup is the health of the record of verdicts. Reading it whole is slow, so that is done
// only when asked.
type Checkup struct {
	Home  config.Home
	Found latest.Value[[]health.Problem]
}

// Problems lists what was wrong at the last check.
func (r *Checkup) Problems() []health.Problem { return r.Found.Get() }

// Examine checks the whole file.
func (r *Checkup) Examine(ctx context.Context) ([]health.Problem, error) {
	path := r.Home.Path(config.RecordFile)
	switch err := At(path).Check(ctx); {
	case ctx.Err() != nil:
	case errors.Is(err, ErrCorrupt):
		r.Found.Set([]health.Problem{health.FileCorrupt.With(path)})
	case err != nil:
		r.Found.Set([]health.Problem{health.FileUnusable.With(err)})
	default:
		r.Found.Set(nil)
	}
	return r.Problems(), ctx.Err()
}

// Repair moves a damaged file aside.
func (r *Checkup) Repair(ctx context.Context, code string) ([]string, error) {
	examine := func() []health.Problem {
		problems, _ := r.Examine(ctx)
		return problems
	}
	return health.RepairEach(code, examine, func(string) (string, error) {
		aside, err := At(r.Home.Path(config.RecordFile)).MoveAside()
		return "moved to " + aside, err
	})
}
