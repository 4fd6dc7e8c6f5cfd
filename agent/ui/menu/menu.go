// Package menu is the menu bar. It draws the agent's snapshots, sends the person's clicks back as
// actions, and shows desktop notifications.
package menu

import (
	"context"
	"log/slog"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

// Host is what the menu needs from the agent.
type Host struct {
	Updates <-chan model.Status                      // the latest snapshot
	Do      func(context.Context, api.Request) error // may block, and is called concurrently
	Setup   string                                   // the line that Copy MCP setup copies
	Logs    string                                   // the file that Open logs opens
}

// Run shows the menu until ctx ends. Call it once in a process, on the main goroutine. If no menu
// is Available, it only waits.
func Run(ctx context.Context, host Host) {
	// Without a session bus systray launches one, or panics on its way out.
	switch err := Available(ctx); {
	case ctx.Err() != nil:
	case err != nil:
		slog.Warn("running without a menu", "error", err)
		<-ctx.Done()
	default:
		runTray(ctx, host)
	}
}
