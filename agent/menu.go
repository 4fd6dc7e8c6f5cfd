package agent

import (
	"context"
	"errors"
	"log/slog"
	"runtime"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/ui/menu"
)

// showMenu returns when ctx ends, or at once if there is to be no menu.
func (a *agent) showMenu(ctx context.Context, desktop bool) {
	if a.NoMenu {
		return
	}
	err := menu.Available(ctx)
	if err == nil && !desktop && runtime.GOOS == "darwin" {
		err = errors.New("there is no window server")
	}
	if err != nil {
		slog.Warn("running without a menu", "because", err)
		return
	}
	updates := make(chan model.Status)
	go func() {
		for status := range a.follow(ctx) {
			select {
			case updates <- status:
			case <-ctx.Done():
			}
		}
	}()
	menu.Run(ctx, menu.Host{Updates: updates, Setup: a.Setup, Logs: a.Home.Path(config.AgentLog), Do: func(ctx context.Context, action api.Action) error {
		_, err := a.Do(ctx, action)
		return err
	}})
}
