package gateway

import (
	"context"
	"sync"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/fence"
	"tabwarden/agent/sites/hidden"
)

// privateChrome is a private Chrome, with what keeps its session within the rules there.
type privateChrome struct {
	chrome  *private.Chrome
	fence   *fence.Private
	files   *hidden.PrivateGuard
	changes *changes.Private
}

// privateChromes are those that run.
type privateChromes struct {
	mu sync.Mutex
	of map[*private.Chrome]*privateChrome
}

// fenceIn returns the fence of a session's private Chrome, which lasts as long as that does.
func (g *Gateway) fenceIn(session string, chrome *private.Chrome) (*privateChrome, error) {
	fences := &g.privateChromes
	fences.mu.Lock()
	defer fences.mu.Unlock()
	if f := fences.of[chrome]; f != nil {
		return f, nil
	}
	life, end := context.WithCancel(context.Background())
	clicks := changes.NewPrivate(life, g.changesHost(), session, chrome.Conn)
	f, err := fence.NewPrivate(g.judgeBeside(clicks.Tracker), session, chrome)
	if err != nil {
		end()
		return nil, err
	}
	if fences.of == nil {
		fences.of = map[*private.Chrome]*privateChrome{}
	}
	fenced := &privateChrome{chrome: chrome, fence: f, changes: clicks, files: &hidden.PrivateGuard{Chrome: chrome.Conn, Admit: func(address string) error {
		err := g.checkAddress(session, address)
		if err != nil {
			g.record(inPrivate(activity.Blocked(session, 0, address, err.Error())))
		}
		return err
	}}}
	fences.of[chrome] = fenced
	go f.Serve(life)
	go func() {
		<-chrome.Done()
		end()
		fences.mu.Lock()
		defer fences.mu.Unlock()
		delete(fences.of, chrome)
	}()
	return fenced, nil
}

func (all *privateChromes) isGate(address string) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, running := range all.of {
		if running.fence.IsGate(address) {
			return true
		}
	}
	return false
}

func inPrivate(event activity.Event) activity.Event {
	event.Private = true
	return event
}
