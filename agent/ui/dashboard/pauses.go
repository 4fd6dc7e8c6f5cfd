package dashboard

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

const handBackTimeout = 10 * time.Second

// pauses counts the pages that have taken each session over, and hands it back after the last.
type pauses struct {
	mu   sync.Mutex // is held while a session is paused or resumed
	held map[string]*hold
}

type hold struct {
	users int
	lapse *time.Timer // ends a hold that has no users
}

var errResumed = errors.New("the session has been resumed")

func isPaused(status model.Status, session string) bool {
	return status.Paused || slices.ContainsFunc(status.Sessions, func(s model.Session) bool { return s.Name == session && s.Paused })
}

// hold pauses a session. To go on again with an earlier take-over, the session must still be paused.
func (p *pauses) hold(ctx context.Context, agent Agent, session string, again bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	status, err := agent.Status(ctx)
	if err != nil {
		return err
	}
	if again && !isPaused(status, session) {
		return errResumed
	}
	if err := api.Send(ctx, agent, api.TakeOver{Session: session}); err != nil {
		return err
	}
	if p.held == nil {
		p.held = map[string]*hold{}
	}
	if p.held[session] == nil {
		p.held[session] = &hold{}
	}
	h := p.held[session]
	h.users++
	if h.lapse != nil {
		h.lapse.Stop()
	}
	return nil
}

// release gives up a hold. If it was the last, the session is put back once grace has passed, unless
// it has been taken over again.
func (p *pauses) release(agent Agent, session string, grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.held[session]
	switch h.users--; {
	case h.users > 0:
	case grace == 0:
		p.putBack(agent, session)
	default:
		h.lapse = time.AfterFunc(grace, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.held[session] == h && h.users == 0 {
				p.putBack(agent, session)
			}
		})
	}
}

func (p *pauses) putBack(agent Agent, session string) {
	delete(p.held, session)
	ctx, cancel := context.WithTimeout(context.Background(), handBackTimeout)
	defer cancel()
	if err := api.Send(ctx, agent, api.HandBack{Session: session}); err != nil {
		slog.Warn("a session stays paused after a take-over", "session", session, "error", err)
	}
}
