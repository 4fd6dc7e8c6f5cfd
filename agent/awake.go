package agent

import (
	"context"
	"log/slog"

	"tabwarden/agent/home/settings"
	"tabwarden/launchd"
)

// keepAwake keeps the machine awake for as long as the setting is on.
func (a *agent) keepAwake(ctx context.Context) {
	wanted := func(on bool) func(settings.Reading) bool {
		return func(s settings.Reading) bool { return s.Config.Agent.KeepAwake == on }
	}
	for ctx.Err() == nil {
		if _, on := a.settings.Current.Await(ctx, wanted(true)); !on {
			return
		}
		awake, allowSleep := context.WithCancel(ctx)
		go func() {
			defer allowSleep()
			a.settings.Current.Await(ctx, wanted(false))
		}()
		if err := launchd.KeepAwake(awake); err != nil {
			slog.Warn("cannot keep the machine awake", "error", err)
		}
		<-awake.Done()
	}
}
