// Package private runs a headless Chrome for each session that wants one. It has none of the
// person's logins, no open port and no way to their screen.
package private

import (
	"context"
	"fmt"
	"sync"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	// MaxChromes is how many sessions may have a private Chrome at once.
	MaxChromes = 8
	// Linger is how long a private Chrome outlasts its last client, so that the next finds it as it was.
	Linger = 10 * time.Second
)

// Pool is every session's private Chrome. Set its fields before use.
type Pool struct {
	// Command returns the program of a session's Chrome, and the person's own flags for it.
	Command func(ctx context.Context, session string) ([]string, error)
	// OnChange, if set, is called when a session's private tabs have become more or fewer.
	OnChange func(session string)
	// OnDownload, if set, gets each finished download.
	OnDownload func(session string, download Download)
	// OnVisit, if set, gets each new address of a tab. One that it does not take is offered again.
	OnVisit func(session, address string) (taken bool)

	mu      sync.Mutex
	running map[string]*lease
	alive   sync.WaitGroup
}

// lease is one session's Chrome, with a count of those who use it.
type lease struct {
	started chan struct{}
	chrome  *Chrome // or nil, with err
	err     error
	users   int
	unused  *time.Timer
}

// Take returns a session's private Chrome, which it starts if need be, and keeps running until release is called.
func (p *Pool) Take(ctx context.Context, session string) (chrome *Chrome, release func(), err error) {
	l, err := p.take(session)
	if err != nil {
		return nil, nil, err
	}
	release = sync.OnceFunc(func() { p.release(session, l) })
	select {
	case <-l.started:
		err = l.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		release()
		return nil, nil, fmt.Errorf("starting the session's private Chrome: %w", err)
	}
	return l.chrome, release, nil
}

// Running returns a session's private Chrome, or nil. It neither starts that nor keeps it running.
func (p *Pool) Running(session string) *Chrome { return p.chromes()[session] }

func (p *Pool) take(session string) (*lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.running[session]
	if l == nil || l.ended() {
		if len(p.running) >= MaxChromes {
			return nil, fmt.Errorf("%d sessions have a private Chrome, which is the limit: end the clients of one", MaxChromes)
		}
		l = &lease{started: make(chan struct{})}
		if p.running == nil {
			p.running = map[string]*lease{}
		}
		p.running[session] = l
		p.alive.Go(func() { p.run(session, l) })
	}
	l.users++
	return l, nil
}

func (p *Pool) run(session string, l *lease) {
	changed := func() {
		if p.OnChange != nil {
			p.OnChange(session)
		}
	}
	downloaded := func(download Download) {
		if p.OnDownload != nil {
			p.OnDownload(session, download)
		}
	}
	visited := func(address string) bool { return p.OnVisit == nil || p.OnVisit(session, address) }
	forget := func() {
		p.mu.Lock()
		if p.running[session] == l {
			delete(p.running, session)
		}
		p.mu.Unlock()
		changed()
	}
	command := func(ctx context.Context) ([]string, error) { return p.Command(ctx, session) }
	l.chrome, l.err = start(command, &census{changed: changed, downloaded: downloaded, visited: visited, targets: map[string]cdp.Target{}, told: map[string]string{}})
	if l.err != nil {
		forget()
		close(l.started)
		return
	}
	close(l.started)
	<-l.chrome.Done()
	forget()
	l.chrome.process.end()
}

func (p *Pool) release(session string, l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users--
	if l.unused != nil {
		l.unused.Stop()
	}
	l.unused = time.AfterFunc(Linger, func() {
		p.mu.Lock()
		unused := l.users == 0 && p.running[session] == l
		if unused {
			delete(p.running, session)
		}
		p.mu.Unlock()
		if unused {
			l.stop()
		}
	})
}

func (l *lease) ended() bool {
	select {
	case <-l.started:
		return l.chrome == nil || l.chrome.Err() != nil
	default:
		return false
	}
}

func (l *lease) stop() {
	<-l.started
	if l.chrome != nil {
		l.chrome.Close()
	}
}

func (p *Pool) chromes() map[string]*Chrome {
	p.mu.Lock()
	defer p.mu.Unlock()
	chromes := map[string]*Chrome{}
	for session, l := range p.running {
		select {
		case <-l.started:
			chromes[session] = l.chrome
		default:
		}
	}
	return chromes
}

// Close ends every private Chrome, and returns once they and their folders have gone.
func (p *Pool) Close() {
	p.mu.Lock()
	running := p.running
	p.running = nil
	p.mu.Unlock()
	for _, l := range running {
		l.stop()
	}
	p.alive.Wait()
}
