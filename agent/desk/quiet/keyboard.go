package quiet

import (
	"context"
	"sync"
	"time"

	"tabwarden/agent/desk/desktop"
	"tabwarden/chrome/cdp"
)

// watchAfter is how long after a client's call the keyboard is followed. A page can open a popup for
// five seconds after a click.
const watchAfter = 10 * time.Second

// keyboard gives the keyboard back when Chrome takes it for a tab behind. It follows the keyboard
// only while clients are at work.
type keyboard struct {
	mu     sync.Mutex
	chrome int
	guard  *desktop.Guard
	stop   context.CancelFunc
	idle   *time.Timer
}

func (k *keyboard) open(ctx context.Context, conn *cdp.Conn) error {
	var all struct {
		ProcessInfo []struct {
			Type string
			ID   int
		}
	}
	if err := conn.Call(ctx, "", "SystemInfo.getProcessInfo", nil, &all); err != nil {
		return err
	}
	k.rest()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, process := range all.ProcessInfo {
		if process.Type == "browser" {
			k.chrome = process.ID
		}
	}
	return nil
}

func (k *keyboard) watch() *desktop.Guard {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.guard == nil {
		var ctx context.Context
		ctx, k.stop = context.WithCancel(context.Background())
		k.guard, k.idle = desktop.Shared().Guard(ctx, k.chrome), time.AfterFunc(watchAfter, k.rest)
	}
	k.idle.Reset(watchAfter)
	return k.guard
}

// watchSoon is watch, without waiting for the desktop's first answer.
func (k *keyboard) watchSoon() {
	if !k.mu.TryLock() {
		go k.watch()
		return
	}
	defer k.mu.Unlock()
	if k.guard == nil || !k.idle.Reset(watchAfter) {
		go k.watch()
	}
}

func (k *keyboard) rest() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.guard != nil {
		k.idle.Stop()
		k.stop()
		k.guard = nil
	}
}

func (k *keyboard) expectTheft() { k.watch().Expect() }
