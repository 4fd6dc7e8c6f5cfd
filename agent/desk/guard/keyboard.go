package guard

import (
	"context"
	"log/slog"
	"time"

	"tabwarden/agent/desk/desktop"
	"tabwarden/chrome/cdp"
)

// watchAfter is how long after a client's call the keyboard is followed, at least. A page can open a
// popup for five seconds after a click.
const watchAfter = 6 * time.Second

// keyboard gives the keyboard back when Chrome takes it for a tab behind.
type keyboard struct{ work, theft chan struct{} }

func newKeyboard() keyboard { return keyboard{make(chan struct{}, 1), make(chan struct{}, 1)} }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Working is for each call of a client's that acts. It never waits.
func (g *Guard) Working() { signal(g.keyboard.work) }

func (k keyboard) expectTheft() {
	signal(k.work)
	signal(k.theft)
}

func (k keyboard) serve(ctx context.Context, conn *cdp.Conn) {
	var all struct {
		ProcessInfo []struct {
			Type string
			ID   int
		}
	}
	if err := conn.Call(ctx, "", "SystemInfo.getProcessInfo", nil, &all); err != nil && ctx.Err() == nil {
		slog.Warn("the keyboard will not be given back, since Chrome's process is unknown", "error", err)
	}
	for _, process := range all.ProcessInfo {
		for process.Type == "browser" {
			select {
			case <-k.work:
				k.follow(ctx, process.ID)
			case <-ctx.Done():
				return
			}
		}
	}
}

// follow returns once no client is at work.
func (k keyboard) follow(ctx context.Context, chrome int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watch, review := desktop.Shared().Guard(ctx, chrome), time.Tick(watchAfter)
	for {
		select {
		case <-k.theft:
			watch.Expect()
		case <-review:
			if len(k.work) == 0 {
				return
			}
			<-k.work
		case <-ctx.Done():
			return
		}
	}
}
