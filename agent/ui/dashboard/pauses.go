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

const actionPatience = 10 * time.Second

// pauses keeps each session that is taken over paused, and afterwards puts it back as it was.
type pauses struct {
	mu   sync.Mutex // is held while a session is paused or resumed
	held map[string]*hold
}

type hold struct {
	users  int
	resume bool        // the session was not paused before
	lapse  *time.Timer // ends a hold that has no users
}

var errResumed = errors.New("the session has been resumed")

func isPaused(status model.Status, session string) bool {
	return status.Paused || slices.ContainsFunc(status.Sessions, func(s model.Session) bool { return s.Name == session && s.Paused })
}

// hold pauses a session, and says whether the last release will resume it. To go on with an earlier
// take-over, the session must still be paused. The page says what that one knew, as the agent may be a new one.
func (p *pauses) hold(ctx context.Context, agent Agent, session string, earlier *taken) (resume bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status, err := agent.Status(ctx)
	if err != nil {
		return false, err
	}
	paused := isPaused(status, session)
	if !paused && earlier != nil {
		return false, errResumed
	} else if !paused {
		if err := api.Send(ctx, agent, api.Pause{Session: session}); err != nil {
			return false, err
		}
	}
	if p.held == nil {
		p.held = map[string]*hold{}
	}
	if p.held[session] == nil {
		p.held[session] = &hold{}
	}
	h := p.held[session]
	if h.users++; h.lapse != nil {
		h.lapse.Stop()
	}
	h.resume = h.resume || !paused || earlier != nil && earlier.Resume
	return h.resume, nil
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

// putBack leaves alone a pause of all that has begun since, which resuming would end.
func (p *pauses) putBack(agent Agent, session string) {
	resume := p.held[session].resume
	delete(p.held, session)
	ctx, cancel := context.WithTimeout(context.Background(), actionPatience)
	defer cancel()
	status, err := agent.Status(ctx)
	if err == nil && resume && !status.Paused {
		err = api.Send(ctx, agent, api.Resume{Session: session})
	}
	if err != nil {
		slog.Warn("a session stays paused after a take-over", "session", session, "error", err)
	}
}
