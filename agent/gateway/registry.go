package gateway

import (
	"context"
	"slices"
	"sync"
	"time"
)

// workingFor is how long after its last action a session still counts as working.
const workingFor = 10 * time.Second

// Registry knows who is connected, and what each session is at. Its functions must not wait, and may be nil.
type Registry struct {
	// OnClients is called when a client of the session has come or gone, or has begun or ceased to work.
	OnClients func(session string)
	// OnWork is called for each call that acts in a tab.
	OnWork func(tab int)

	mu       sync.Mutex
	sessions map[string]*connected
	clients  int
}

// connected is a session that has clients.
type connected struct {
	peers    []*peer
	lastUsed int         // the tab that it last steered
	idle     *time.Timer // runs while it is working
}

// Clients counts the connected clients of each session.
func (r *Registry) Clients() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[string]int{}
	for name, session := range r.sessions {
		counts[name] = len(session.peers)
	}
	return counts
}

// LastUsed is the tab that a session's clients last acted in, or 0.
func (r *Registry) LastUsed(session string) int { return r.find(session).lastUsed }

// Working says whether a client of the session has acted in the last few seconds.
func (r *Registry) Working(session string) bool { return r.find(session).idle != nil }

func (r *Registry) find(session string) connected {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.sessions[session]; found != nil {
		return *found
	}
	return connected{}
}

// edit changes a session's entry, and reports that if edit says that it shows.
func (r *Registry) edit(session string, edit func(*connected) (shows bool)) bool {
	r.mu.Lock()
	if r.sessions == nil {
		r.sessions = map[string]*connected{}
	}
	entry := r.sessions[session]
	if entry == nil {
		entry = &connected{}
		r.sessions[session] = entry
	}
	shows := edit(entry)
	if len(entry.peers) == 0 {
		delete(r.sessions, session)
		if entry.idle != nil {
			entry.idle.Stop()
		}
	}
	r.mu.Unlock()
	if shows && r.OnClients != nil {
		r.OnClients(session)
	}
	return shows
}

// add says whether there is room for another client.
func (r *Registry) add(p *peer) bool {
	return r.edit(p.session, func(session *connected) bool {
		if r.clients >= maxClients {
			return false
		}
		r.clients++
		session.peers = append(slices.Clip(session.peers), p)
		return true
	})
}

func (r *Registry) remove(p *peer) {
	defer close(p.gone)
	r.edit(p.session, func(session *connected) bool {
		r.clients--
		session.peers = slices.DeleteFunc(slices.Clone(session.peers), func(other *peer) bool { return other == p })
		return true
	})
}

// noteWork notes that a session has acted, in a tab unless that is 0, and whether it has steered that tab.
func (r *Registry) noteWork(name string, tab int, steered bool) {
	if tab != 0 && r.OnWork != nil {
		r.OnWork(tab)
	}
	r.edit(name, func(session *connected) bool {
		if tab != 0 && steered {
			session.lastUsed = tab
		}
		if session.idle != nil {
			session.idle.Reset(workingFor)
			return false
		}
		session.idle = time.AfterFunc(workingFor, func() {
			r.edit(name, func(session *connected) bool { session.idle = nil; return true })
		})
		return true
	})
}

// dropSuspended disconnects a session's clients that no longer answer. Their open dialogs and
// intercepted requests would hang the tabs for a newcomer.
func (r *Registry) dropSuspended(session string) {
	var checks sync.WaitGroup
	for _, p := range r.find(session).peers {
		if socket := p.socket.Load(); socket != nil && p.pingable.Load() {
			checks.Go(func() {
				ctx, cancel := context.WithTimeout(p.ctx, pingTimeout)
				defer cancel()
				if err := socket.Ping(ctx); err != nil {
					p.hangUp()
					<-p.gone
				}
			})
		}
	}
	checks.Wait()
}
