package metrics

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/net/netutil"

	"tabwarden/agent/gateway/handshake"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

const (
	retryEvery     = time.Second
	requestTimeout = 10 * time.Second
	maxConnections = 16
)

// Server listens on the port that the settings name, if they name one. Set its fields before use.
type Server struct {
	Settings *settings.Store
	Trouble  latest.Value[[]health.Problem]
}

// Serve follows the settings until ctx ends.
func (s *Server) Serve(ctx context.Context, source Source) {
	for ctx.Err() == nil {
		port := s.Settings.Current.Get().Config.Metrics.Port
		current, stop := context.WithCancel(ctx)
		go func() {
			defer stop()
			s.Settings.Current.Await(current, func(r settings.Reading) bool { return r.Config.Metrics.Port != port })
		}()
		for port != 0 && current.Err() == nil {
			s.note(port, s.listen(current, port, source))
			select {
			case <-time.After(retryEvery):
			case <-current.Done():
			}
		}
		<-current.Done()
		s.note(port, nil)
	}
}

func (s *Server) listen(ctx context.Context, port int, source Source) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return err
	}
	s.note(port, nil)
	server := &http.Server{Handler: handler(source), ReadTimeout: requestTimeout, WriteTimeout: requestTimeout}
	server.SetKeepAlivesEnabled(false)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(netutil.LimitListener(listener, maxConnections)); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *Server) note(port int, err error) {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	if was := s.Trouble.Get(); err != nil && was == nil {
		s.Trouble.Set([]health.Problem{health.MetricsPortTaken.With(port, err)})
	} else if err == nil && was != nil {
		s.Trouble.Set(nil)
	}
}

func handler(source Source) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		_, port, _ := net.SplitHostPort(r.Host) // A tunnel may have any.
		if err := handshake.Check(r, port); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		write(w, source(r.Context()))
	})
	return routes
}
