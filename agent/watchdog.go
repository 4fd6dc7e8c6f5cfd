package agent

import (
	"context"
	"log/slog"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/launchd/watchdog"
)

// keepWatchdog has the agent watched for a freeze. Making a status takes the lock of every part.
func (a *agent) keepWatchdog(ctx context.Context) {
	dog := watchdog.Watchdog{Interval: watchdog.Interval, Probe: func() { a.status() }, CrashLog: a.Home.Path(config.CrashLog)}
	for wait := time.Second; ctx.Err() == nil; wait = min(2*wait, time.Hour) {
		if err := dog.Serve(ctx); err != nil {
			slog.Warn("nothing would notice if the agent froze", "error", err, "retry_in", wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}
