package gateway

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"tabwarden/agent/owner"
	"tabwarden/chrome/cdp"
)

const (
	restAfter    = 20 * time.Second // of no calls, before a tab is an ordinary background tab again
	wakePatience = 250 * time.Millisecond
)

// keeper looks after the owned tabs of one Chrome, over a connection that no client shares.
type keeper struct {
	gateway *Gateway
	address string
	ctx     context.Context
	chrome  *cdp.Conn
	popups  popups

	mu       sync.Mutex
	vigils   map[int]*vigil
	listener map[string]func(cdp.Message) // by DevTools session id

	pairing sync.Mutex
	pages   map[string]string // the page inside each tab target that has been looked at
}

// vigil keeps one tab drawing frames as if it were in front.
type vigil struct {
	awake chan struct{}
	rest  *time.Timer
	end   context.CancelFunc
	calls int
}

func newKeeper(ctx context.Context, g *Gateway, address string) (*keeper, error) {
	k := &keeper{gateway: g, address: address, ctx: ctx, vigils: map[int]*vigil{}, listener: map[string]func(cdp.Message){}, pages: map[string]string{}}
	k.popups = popups{keeper: k, held: map[string]*hold{}}
	var err error
	k.chrome, err = cdp.Dial(ctx, address, func(m cdp.Message) {
		k.mu.Lock()
		listen := k.listener[m.Session]
		k.mu.Unlock()
		if listen != nil {
			listen(m)
		}
	})
	if err != nil {
		return nil, err
	}
	go func() {
		defer k.chrome.Close()
		for v := range g.view.Follow(ctx) {
			k.endVigils(func(tab int, _ *vigil) bool { return v.known() && v.owners[tab] == "" })
		}
	}()
	return k, nil
}

// visit attaches to a target until leave is called.
func (k *keeper) visit(target string, listen func(cdp.Message)) (session string, leave func(), err error) {
	if session, err = k.chrome.Attach(k.ctx, target); err != nil {
		return "", nil, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.listener[session] = listen
	return session, func() {
		k.chrome.Detach(session)
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.listener, session)
	}, nil
}

// use keeps a tab awake until done is called, and for a while after.
func (k *keeper) use(v view, tab int) (done func()) {
	k.mu.Lock()
	w := k.vigils[tab]
	first := w == nil
	if first {
		ctx, end := context.WithCancel(k.ctx)
		w = &vigil{awake: make(chan struct{}), end: end}
		w.rest = time.AfterFunc(restAfter, func() {
			k.endVigils(func(_ int, other *vigil) bool { return other == w && w.calls == 0 })
		})
		k.vigils[tab] = w
		go k.keepAwake(ctx, v.tab(tab), w)
	}
	w.calls++
	k.mu.Unlock()
	if first {
		select {
		case <-w.awake:
		case <-time.After(wakePatience):
		}
	}
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		w.calls--
		w.rest.Reset(restAfter)
	}
}

// keepAwake makes a background tab run at full speed. Left alone it draws a frame a second at best,
// and clicks and screenshots wait for frames. A screencast of nothing makes it draw them all.
func (k *keeper) keepAwake(ctx context.Context, tab owner.Tab, w *vigil) {
	defer k.popups.watch()()
	session, leave, err := k.visit(tab.Target, nil)
	if err == nil {
		defer leave()
		k.chrome.Send(session, "Emulation.setFocusEmulationEnabled", cdp.Object{"enabled": true})
		_ = k.chrome.Call(ctx, session, "Page.startScreencast", cdp.Object{"maxWidth": 1, "maxHeight": 1, "everyNthFrame": 1 << 30}, nil)
	}
	wake := sync.OnceFunc(func() {
		k.awaitFrame(ctx, session)
		close(w.awake)
	})
	for v := range k.gateway.view.Follow(ctx) {
		if v.tab(tab.ID).Adrift {
			_ = v.extension.Anchor(ctx, tab.ID)
		}
		wake()
	}
}

// awaitFrame waits until a tab has drawn. A page that navigates between waking and its first frame
// can crash Chrome's renderer.
func (k *keeper) awaitFrame(ctx context.Context, session string) {
	ctx, cancel := context.WithTimeout(ctx, wakePatience)
	defer cancel()
	_ = k.chrome.Evaluate(ctx, session, "new Promise((drawn) => requestAnimationFrame(drawn))", new(float64))
}

func (k *keeper) endVigils(match func(tab int, w *vigil) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.vigils, func(tab int, w *vigil) bool {
		if !match(tab, w) {
			return false
		}
		w.end()
		return true
	})
}

// revive returns once a tab answers. It loads one that is discarded or crashed, and thaws a frozen one.
func (k *keeper) revive(ctx context.Context, v view, tab owner.Tab) error {
	if tab.Unloaded {
		if err := v.extension.Load(ctx, tab.ID); err != nil {
			return err
		}
	}
	crashed := make(chan struct{})
	noteCrash := sync.OnceFunc(func() { close(crashed) })
	session, leave, err := k.visit(tab.Target, func(m cdp.Message) {
		if m.Method == "Inspector.targetCrashed" {
			noteCrash()
		}
	})
	if err != nil {
		return err
	}
	defer leave()
	k.chrome.Send(session, "Inspector.enable", nil) // It reports a crash that has already happened.
	_ = k.chrome.Call(ctx, session, "Page.setWebLifecycleState", cdp.Object{"state": "active"}, nil)
	select {
	case <-crashed:
		_ = k.chrome.Call(ctx, session, "Page.reload", nil, nil)
	default:
	}
	err = k.chrome.Call(ctx, session, "Runtime.evaluate", cdp.Object{"expression": "0"}, nil)
	if _, answered := errors.AsType[*cdp.Error](err); answered {
		return nil // A page in mid-navigation answers with an error.
	}
	return err
}
