package alerts

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/health"
)

const (
	firstRetry = time.Second
	lastRetry  = time.Minute
	lasting    = 30 * time.Second // a failure becomes a problem after this
)

// A streak is the failures in a row of one thing that is tried again and again.
type streak struct {
	since time.Time
	wait  time.Duration // until the next try
}

// add counts a failure, and says whether they have lasted.
func (s *streak) add(what string, err error) bool {
	if s.since.IsZero() {
		slog.Warn("cannot reach the "+what+", and will try again", "because", err)
		s.since = time.Now()
	}
	s.wait = min(max(2*s.wait, firstRetry), lastRetry)
	return time.Since(s.since) >= lasting
}

// deliver sends one destination's alerts in order, until ctx ends.
func (s *Service) deliver(ctx context.Context, l *ledger, name string, send destination) {
	defer s.report(name)
	for failures := (streak{}); ctx.Err() == nil; {
		_, queued := s.queued.Watch()
		alert, waiting := l.next(name)
		if !waiting {
			rest(ctx, queued, time.Hour)
			continue
		}
		_, tested := s.tested.Watch()
		switch err := send(ctx, encode(alert)); {
		case err == nil:
			l.settle(name, alert, true)
			s.report(name)
			failures = streak{}
		case ctx.Err() != nil:
		case errors.Is(err, errRejected):
			l.settle(name, alert, false)
			s.report(name, health.AlertsFailing.With(name, err))
		default:
			if failures.add(name, err) {
				s.report(name, health.AlertsFailing.With(name, err))
			}
			rest(ctx, tested, failures.wait)
		}
	}
}

// beat tells an outside monitor that the agent lives, until ctx ends.
func (s *Service) beat(ctx context.Context, settings config.Alerts) {
	const name = "heartbeat"
	defer s.report(name)
	for failures := (streak{}); ctx.Err() == nil; {
		switch err := call(ctx, http.MethodGet, settings.Heartbeat, nil); {
		case err == nil:
			s.report(name)
			failures = streak{}
			rest(ctx, nil, settings.Pulse())
		case ctx.Err() == nil:
			if failures.add(name, err) {
				s.report(name, health.HeartbeatFailing.With(err))
			}
			rest(ctx, nil, min(failures.wait, settings.Pulse()))
		}
	}
}

func encode(alert Alert) []byte {
	data, _ := json.Marshal(alert) // It holds nothing that can fail.
	return append(data, '\n')
}

func rest(ctx context.Context, until <-chan struct{}, atMost time.Duration) {
	select {
	case <-until:
	case <-time.After(atMost):
	case <-ctx.Done():
	}
}
