package lease

import (
	"context"
	"errors"
	"iter"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/facts"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// Server is the agent's side of Gate 0. Set its fields before use.
type Server struct {
	Home    config.Home
	Profile string
	Browser *browser.Browser
	OpenTab func(ctx context.Context, editor *browser.Tabs, session, url string) (model.Tab, error)
	Person  *desktop.Person
	OnUse   func(tab int)
	Table   *Table // is shared by all profiles, as the screen is

	life context.Context
}

// Handle adds its verbs, for an agent that lasts as long as life does.
func (s *Server) Handle(life context.Context, mux *api.Mux) {
	s.life = life
	api.Stream(mux, gate0.LeaseRoute, s.lease)
	api.Handle(mux, func(ctx context.Context, _ gate0.Look) (gate0.Facts, error) { return s.look(ctx, facts.Gather), nil })
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseOpen) (gate0.Step, error) {
		return s.step(r.Lease, 0, func(l *Lease, step *gate0.Step) (err error) {
			step.Tab, err = l.Open(ctx, r.Session, r.URL)
			return err
		})
	})
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseLoad) (gate0.Step, error) {
		return s.step(r.Lease, r.Tab, func(*Lease, *gate0.Step) error {
			return liveChrome{s}.with(func(tabs *browser.Tabs) error { return tabs.Load(ctx, r.Tab) })
		})
	})
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseHasSignInForm) (gate0.Step, error) {
		return s.step(r.Lease, r.Tab, func(_ *Lease, step *gate0.Step) error {
			return liveChrome{s}.with(func(tabs *browser.Tabs) error { return tabs.Do(ctx, &step.Yes, "hasSignInForm", r.Tab) })
		})
	})
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseTakeTurn) (gate0.Step, error) {
		return s.step(r.Lease, 0, func(l *Lease, _ *gate0.Step) error { return l.TakeTurn(ctx, r.Turn) })
	})
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseActivate) (gate0.Step, error) {
		return s.step(r.Lease, r.Tab, func(l *Lease, _ *gate0.Step) error { return l.Activate(ctx, r.Tab) })
	})
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseWatch) (gate0.Step, error) {
		return s.step(r.Lease, r.Tab, func(l *Lease, step *gate0.Step) (err error) {
			step.Facts, err = l.Watch(ctx, r.Tab, r.Patient)
			return err
		})
	})
	api.Handle(mux, func(ctx context.Context, r gate0.LeaseEnd) (gate0.Step, error) {
		return s.step(r.Lease, 0, func(l *Lease, _ *gate0.Step) error { return l.End(ctx, r.Undo) })
	})
}

func (s *Server) lease(ctx context.Context, r gate0.NewLease) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		lease := s.Table.Begin(liveChrome{s}, r.Within)
		if yield(lease.Name, nil) {
			<-ctx.Done()
		}
		_ = lease.End(ctx, true) // It logs a failure, and nobody is left to tell.
	}
}

// step does something under a lease. A failure that names its reason is an answer, and no error.
func (s *Server) step(name string, tab int, do func(*Lease, *gate0.Step) error) (step gate0.Step, err error) {
	lease, err := s.Table.Find(name)
	if err != nil {
		return step, err
	}
	if tab != 0 {
		s.OnUse(tab)
	}
	err = do(lease, &step)
	if failure, named := errors.AsType[*proof.Failure](err); named {
		return gate0.Step{Failure: failure}, nil
	}
	return step, err
}
