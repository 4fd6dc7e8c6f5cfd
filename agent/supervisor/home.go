package supervisor

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"strconv"

	"tabwarden/agent/config"
	"tabwarden/agent/gateway"
	"tabwarden/agent/health"
	"tabwarden/agent/verdicts"
)

// EditState changes the state. The gateway obeys it by the time that this returns.
func (s *Supervisor) EditState(edit func(*config.State)) error {
	defer s.Hint()
	_, err := s.readHome(edit)
	return err
}

// readHome reads the config and the state, and keeps the last good one of each.
func (s *Supervisor) readHome(edit func(*config.State)) (configErr, stateErr error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	known := s.Snapshot.Get()
	settings, configErr := s.Home.Config()
	if configErr != nil {
		settings = known.Config
	}
	state, stateErr := s.Home.EditState(func(state *config.State) {
		if state.Version == 0 {
			*state = known.State // Clients' endpoints stay good even if the file is lost.
		}
		edit(state)
	})
	if stateErr != nil {
		state = known.State
	}
	s.Gateway.SetRules(gateway.Rules{
		Secret: state.Secret, Allow: settings.Gateway.Allow, PopupsBehind: settings.Gateway.PopupsBehind,
		PausedAll: state.PausedAll, Paused: state.Paused,
	})
	s.Snapshot.Update(func(snapshot *Snapshot) { snapshot.Config, snapshot.State = settings, state })
	return configErr, stateErr
}

// checkHome says whether enough is known to go on. Guessing could start Chrome on the wrong profile.
func (s *Supervisor) checkHome(f *findings) bool {
	_ = os.MkdirAll(s.Home.Path(config.LogDir), 0o700) // The whole home may have been deleted.
	configErr, stateErr := s.readHome(func(*config.State) {})
	known := s.Snapshot.Get()
	f.config, f.state = known.Config, known.State
	if configErr != nil {
		f.report(health.BadConfig.With(configErr))
	}
	for path, err := range map[string]error{config.StateFile: stateErr, config.RecordFile: s.recordErr} {
		if errors.Is(err, config.ErrCorrupt) || errors.Is(err, verdicts.ErrCorrupt) {
			f.corrupt = append(f.corrupt, s.Home.Path(path))
		} else if err != nil {
			f.report(health.FileUnusable.With(err))
		}
	}
	if id, err := config.MachineID(); err != nil {
		f.report(health.NoMachineID.With())
	} else if stateErr == nil && id != f.state.MachineID {
		f.report(health.WrongHost.With())
	}
	return f.config.Version != 0 && f.state.Version != 0
}

// CheckRecord reads the whole record of verdicts, which is too slow for the periodic check.
func (s *Supervisor) CheckRecord(ctx context.Context) {
	err := verdicts.At(s.Home.Path(config.RecordFile)).Check(ctx)
	s.turn.Lock()
	defer s.turn.Unlock()
	if ctx.Err() == nil {
		s.recordErr = err
	}
	s.Hint()
}

// listener is the gateway's port, while it is being served.
type listener struct {
	port int
	stop func()
}

func (l *listener) close() {
	if l.stop != nil {
		l.stop()
	}
	*l = listener{}
}

func (s *Supervisor) checkGateway(f *findings) {
	port := cmp.Or(f.config.Gateway.Port, f.state.GatewayPort)
	if s.listener.port == port {
		return
	}
	s.listener.close()
	socket, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		f.report(portProblem(health.GatewayPortTaken, f.config.Gateway.Port, "port under [gateway]").With(port))
		f.recheckIn(retryEvery)
		return
	}
	if s.Mode != Supervising {
		_ = socket.Close()
		return
	}
	ctx, cancel := context.WithCancel(s.life)
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := s.Gateway.Serve(ctx, socket); err != nil {
			slog.Error("the gateway has stopped", "error", err)
			panic(err) // The service starts us again.
		}
	}()
	s.listener = listener{port, func() { cancel(); <-served }}
}

// portProblem offers no repair for a port that the person chose.
func portProblem(kind health.Kind, chosen int, setting string) health.Kind {
	if chosen == 0 {
		return kind
	}
	return kind.Manual("Quit that program, or change " + setting + " in config.toml.")
}
