package desk

import (
	"context"
	"errors"
	"sync/atomic"

	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

// Revive returns once a tab answers. It loads one that is discarded or crashed, and thaws a frozen one.
func (k *Keeper) Revive(ctx context.Context, tab model.Tab) error {
	if extension := k.index.Known(ctx).Extension; tab.Unloaded && extension != nil {
		if err := extension.Do(ctx, nil, "load", tab.ID); err != nil {
			return err
		}
	}
	var crashed atomic.Bool
	visit, err := k.link.Visit(ctx, tab.Target, func(event cdp.Message) {
		if event.Method == "Inspector.targetCrashed" {
			crashed.Store(true)
		}
	})
	if err != nil {
		return err
	}
	defer visit.Leave()
	visit.Send("Inspector.enable", nil) // It reports a crash that has already happened.
	_ = visit.Call("Page.setWebLifecycleState", cdp.Object{"state": "active"}, nil)
	if crashed.Load() {
		logFailure(visit.Context(), "reloading a crashed tab", visit.Call("Page.reload", nil, nil))
	}
	err = visit.Call("Runtime.evaluate", cdp.Object{"expression": "0"}, nil)
	if _, answered := errors.AsType[*cdp.Error](err); answered {
		return nil // A page in mid-navigation answers with an error.
	}
	return err
}
