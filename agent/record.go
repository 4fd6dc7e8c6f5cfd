package agent

import (
	"context"
	"errors"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/verdicts"
)

// recordCheck is the health of the record of verdicts. Reading it whole is slow, so that is done
// only when asked.
type recordCheck struct {
	home  config.Home
	found latest.Value[[]health.Problem]
}

func (r *recordCheck) Problems() []health.Problem { return r.found.Get() }

func (r *recordCheck) Examine(ctx context.Context) ([]health.Problem, error) {
	path := r.home.Path(config.RecordFile)
	switch err := verdicts.At(path).Check(ctx); {
	case ctx.Err() != nil:
	case errors.Is(err, verdicts.ErrCorrupt):
		r.found.Set([]health.Problem{health.FileCorrupt.With(path)})
	case err != nil:
		r.found.Set([]health.Problem{health.FileUnusable.With(err)})
	default:
		r.found.Set(nil)
	}
	return r.Problems(), ctx.Err()
}

func (r *recordCheck) Repair(ctx context.Context, code string) ([]string, error) {
	examine := func() []health.Problem {
		problems, _ := r.Examine(ctx)
		return problems
	}
	return health.RepairEach(code, examine, func(string) (string, error) {
		aside, err := verdicts.At(r.home.Path(config.RecordFile)).MoveAside()
		return "moved to " + aside, err
	})
}
