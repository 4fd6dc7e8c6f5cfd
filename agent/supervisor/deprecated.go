package supervisor

import (
	"context"

	"tabwarden/agent/config"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gateway"
	"tabwarden/agent/internal/facts"
	"tabwarden/agent/internal/port"
	"tabwarden/agent/internal/settings"
)

// EditState changes the state.
//
// Deprecated: the state is no longer the supervisor's. Use [config.Home.EditState].
func (s *Supervisor) EditState(edit func(*config.State)) error { return s.Settings.EditState(edit) }

// CheckRecord asks for a check.
//
// Deprecated: the record is no longer the supervisor's. Use Check in package verdicts.
func (s *Supervisor) CheckRecord(context.Context) { s.Hint() }

// Look gathers Gate 0's facts.
//
// Deprecated: ask the agent, with Look in package control.
func (s *Supervisor) Look(ctx context.Context) gate0.Facts {
	if tabs := s.Snapshot.Get().Tabs; tabs != nil {
		return facts.Gather(ctx, s.Home, tabs)
	}
	return facts.Gather(ctx, s.Home, nil)
}

// standAlone gives a supervisor that has no Settings the parts that the agent would run beside it.
func (s *Supervisor) standAlone(ctx context.Context) {
	s.Settings = &settings.Store{Home: s.Home, OnChange: func(now settings.Reading) { s.Gateway.SetRules(gateway.Rules(now.Rules())) }}
	s.Settings.Reload()
	if s.Mode == Supervising {
		go s.Settings.Serve(ctx)
		go func() { _ = (&port.Port{For: port.Gateway, Settings: s.Settings, Handle: s.Gateway.Serve}).Serve(ctx) }()
	}
}
