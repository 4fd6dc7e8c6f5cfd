package desk

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

const (
	restAfter   = 20 * time.Second // of no calls, before a tab is an ordinary background tab again
	wakeTimeout = 250 * time.Millisecond
	wakeRetry   = 100 * time.Millisecond
	editTimeout = 10 * time.Second // for the extension, which waits while the person drags a tab
)

type awakeTabs struct {
	life context.Context

	mu   sync.Mutex
	byID map[int]*awakeTab
}

// awakeTab is a tab that is kept drawing frames as if it were in front.
type awakeTab struct {
	ready chan struct{}
	rest  *time.Timer
	calls int
}

// Use keeps a tab awake until done is called, and for a while after. A call in the tab must wait
// for ready, which never takes longer than wakeTimeout.
func (k *Keeper) Use(id int) (ready <-chan struct{}, done func()) {
	k.Guard.Working()
	k.awake.mu.Lock()
	defer k.awake.mu.Unlock()
	tab := k.awake.byID[id]
	if tab == nil {
		tab = k.wake(id)
		k.awake.byID[id] = tab
	}
	tab.calls++
	return tab.ready, func() {
		k.awake.mu.Lock()
		defer k.awake.mu.Unlock()
		tab.calls--
		tab.rest.Reset(restAfter)
	}
}

func (k *Keeper) wake(id int) *awakeTab {
	ctx, cancel := context.WithCancel(k.awake.life)
	tab := &awakeTab{ready: make(chan struct{})}
	end := func(evenInUse bool) {
		k.awake.mu.Lock()
		defer k.awake.mu.Unlock()
		if k.awake.byID[id] == tab && (evenInUse || tab.calls == 0) {
			delete(k.awake.byID, id)
			cancel()
		}
	}
	tab.rest = time.AfterFunc(restAfter, func() { end(false) })
	ready := sync.OnceFunc(func() { close(tab.ready) })
	time.AfterFunc(wakeTimeout, ready)
	go func() {
		defer end(true)
		defer k.Popups.watch()()
		k.keepAwake(ctx, id, ready)
	}()
	return tab
}

// keepAwake lasts until ctx ends or the tab is no session's. It starts again if its visit ends, as
// when the connection dies or the tab gets another page.
func (k *Keeper) keepAwake(ctx context.Context, id int, ready func()) {
	for {
		tab := k.index.Known(ctx).Tab(id)
		if tab.ID == 0 {
			return
		}
		if visit, err := k.link.Visit(ctx, tab.Target, nil); err != nil {
			slog.Debug("cannot wake a tab", "error", err) // Mostly, it has just closed.
		} else if !k.draw(visit, tab, ready) {
			return
		}
		select {
		case <-time.After(wakeRetry):
		case <-ctx.Done():
			return
		}
	}
}

// draw makes a background tab run at full speed while the visit lasts, and says whether the tab is
// still a session's. Left alone it draws a frame a second at best, and clicks and screenshots wait
// for frames. A screencast of nothing makes it draw them all.
func (k *Keeper) draw(visit *link.Visit, tab model.Tab, ready func()) (owned bool) {
	defer visit.Leave()
	ctx := visit.Context()
	visit.Send("Emulation.setFocusEmulationEnabled", cdp.Object{"enabled": true})
	visit.Send("Page.startScreencast", cdp.Object{"maxWidth": 1, "maxHeight": 1, "everyNthFrame": 1 << 30})
	settle := sync.OnceFunc(func() {
		k.awaitFrame(visit, tab.Target)
		k.Guard.Ready(ctx, tab.ID)
		ready()
	})
	for v := range k.index.View.Follow(ctx) {
		if now := v.Tab(tab.ID); v.Known() && now.Target != tab.Target {
			return v.Owner(targets.InTab(tab.ID)) != ""
		} else if now.Adrift {
			desktop.Shared().AwaitGap(ctx)
			logFailure(ctx, "making a tab draw again", v.Extension.Do(ctx, nil, "anchor", tab.ID))
		}
		settle()
	}
	return true
}

// awaitFrame waits until a tab has drawn, and its popups will be held. A page that navigates between
// waking and its first frame can crash Chrome's renderer.
func (k *Keeper) awaitFrame(visit *link.Visit, page string) {
	ctx, cancel := context.WithTimeout(visit.Context(), wakeTimeout)
	defer cancel()
	go func() {
		defer cancel()
		_, _ = k.Popups.link.Conn(ctx) // The link logs its own failures.
		var world struct{ ExecutionContextID int }
		err := visit.Call("Page.createIsolatedWorld", cdp.Object{"frameId": page, "worldName": "tabwarden"}, &world)
		if err == nil {
			const drawn = "new Promise((drawn) => requestAnimationFrame(drawn))"
			err = visit.Call("Runtime.evaluate", cdp.Object{"expression": drawn, "contextId": world.ExecutionContextID, "awaitPromise": true}, nil)
		}
		if err != nil {
			slog.Debug("a tab was not seen to draw", "error", err) // Mostly, it is between two pages.
		}
	}()
	<-ctx.Done()
}

// logFailure logs an error that has nobody to be returned to, unless it only means that ctx has ended.
func logFailure(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.Warn("failed at "+doing, "error", err)
	}
}
