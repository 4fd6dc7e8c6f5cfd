package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/model"
)

// chromePatience is as long as the gateway waits for Chrome.
const chromePatience = 25 * time.Second

// Before holds a call back if it would land in another tab than the model means, or use a hidden file.
func (n *news) Before(ctx context.Context, call mcp.Call, use func(mcp.Call) error) error {
	n.catchUp(ctx)
	if err := n.checkFiles(ctx, call); err != nil {
		return err
	}
	newTab, err := n.admit(intentOf(call))
	if !newTab {
		return err
	}
	if err := use(openTab); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.place.settle(chooses, false)
	if len(n.link.Get().Tabs) > 0 {
		n.notices.add("This page got a new tab, so that it replaced none of your others.")
	}
	return nil
}

// catchUp waits for a watch if one can be had, and for a Chrome that is on its way.
func (n *news) catchUp(ctx context.Context) {
	if l := n.link.Get(); l.tries == 0 || l.err != nil {
		select {
		case n.relink <- struct{}{}:
		default:
		}
		n.awaitTry(ctx, l.tries)
	}
	ctx, cancel := context.WithTimeout(ctx, chromePatience)
	defer cancel()
	n.link.Await(ctx, func(l link) bool {
		return l.Status.Ready || len(l.Status.Problems) > 0 || !l.Status.Chrome.Is(model.ChromeStarting, model.ChromeRunning)
	})
}

func (n *news) admit(call intent) (newTab bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cut {
		return false, errors.New("tabwarden did not make this call, because the connection to Chrome is broken")
	}
	l := n.link.Get()
	n.chrome = cmp.Or(n.chrome, l.Status.Chrome.PID)
	refusal, newTab := n.place.admit(call, l.Tabs)
	if refusal != "" {
		return false, fmt.Errorf("tabwarden did not make this call: %s, so it could have landed in the wrong tab. List your tabs, and select or open the one that you mean", refusal)
	}
	return newTab, nil
}

// After returns the notices that have gathered.
func (n *news) After(call mcp.Call, failed bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	what, l := intentOf(call), n.link.Get()
	if what == standsAside {
		return n.notices.take()
	}
	n.work()
	n.place.settle(what, failed)
	n.notices.add(awaited(l.Status.Asks, n.chat.Session))
	if !failed {
		n.chrome = cmp.Or(n.chrome, l.Status.Chrome.PID) // It may have started during the call.
	} else if l.tries > 0 {
		n.notices.add(obstacle(l.err, l.Status))
	}
	return n.notices.take()
}
