package gateway

import (
	"context"
	"slices"
	"sync"
	"time"
)

// workingFor is how long after its last action a session still counts as working.
const workingFor = 10 * time.Second

// roll is who is connected, and what each session is at.
type roll struct {
	mu       sync.Mutex
	sessions map[string]*present
	clients  int
}

// present is a session that has clients.
type present struct {
	peers    []*peer
	lastUsed int         // the tab that it last steered
	idle     *time.Timer // runs while it is working
}

// Clients counts the connected clients of each session.
func (g *Gateway) Clients() map[string]int {
	g.roll.mu.Lock()
	defer g.roll.mu.Unlock()
	counts := map[string]int{}
	for name, session := range g.roll.sessions {
		counts[name] = len(session.peers)
	}
	return counts
}

// LastUsed is the tab that a session's clients last acted in, or 0.
func (g *Gateway) LastUsed(session string) int { return g.roll.find(session).lastUsed }

// Working says whether a client of the session has acted in the last few seconds.
func (g *Gateway) Working(session string) bool { return g.roll.find(session).idle != nil }

func (r *roll) find(session string) present {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.sessions[session]; found != nil {
		return *found
	}
	return present{}
}

// edit changes a session's entry, and reports that if edit says that it shows.
func (g *Gateway) edit(session string, edit func(*present) (shows bool)) bool {
	g.roll.mu.Lock()
	if g.roll.sessions == nil {
		g.roll.sessions = map[string]*present{}
	}
	entry := g.roll.sessions[session]
	if entry == nil {
		entry = &present{}
		g.roll.sessions[session] = entry
	}
	shows := edit(entry)
	if len(entry.peers) == 0 {
		delete(g.roll.sessions, session)
		if entry.idle != nil {
			entry.idle.Stop()
		}
	}
	g.roll.mu.Unlock()
	if shows && g.OnClients != nil {
		g.OnClients(session)
	}
	return shows
}

// enrol says whether there is room for another client.
func (g *Gateway) enrol(p *peer) bool {
	return g.edit(p.session, func(session *present) bool {
		if g.roll.clients >= maxClients {
			return false
		}
		g.roll.clients++
		session.peers = append(slices.Clip(session.peers), p)
		return true
	})
}

func (g *Gateway) dismiss(p *peer) {
	defer close(p.gone)
	g.edit(p.session, func(session *present) bool {
		g.roll.clients--
		session.peers = slices.DeleteFunc(slices.Clone(session.peers), func(other *peer) bool { return other == p })
		return true
	})
}

// noteWork notes that a session has acted, in a tab unless that is 0, and whether it has steered that tab.
func (g *Gateway) noteWork(name string, tab int, steered bool) {
	if tab != 0 && g.OnWork != nil {
		g.OnWork(tab)
	}
	g.edit(name, func(session *present) bool {
		if tab != 0 && steered {
			session.lastUsed = tab
		}
		if session.idle != nil {
			session.idle.Reset(workingFor)
			return false
		}
		session.idle = time.AfterFunc(workingFor, func() {
			g.edit(name, func(session *present) bool { session.idle = nil; return true })
		})
		return true
	})
}

// dropSuspended disconnects a session's clients that no longer answer. Their open dialogs and
// intercepted requests would hang the tabs for a newcomer.
func (g *Gateway) dropSuspended(session string) {
	var checks sync.WaitGroup
	for _, p := range g.roll.find(session).peers {
		if socket := p.socket.Load(); socket != nil && p.pingable.Load() {
			checks.Go(func() {
				ctx, cancel := context.WithTimeout(p.ctx, pingPatience)
				defer cancel()
				if socket.Ping(ctx) != nil {
					p.hangUp()
					<-p.gone
				}
			})
		}
	}
	checks.Wait()
}
