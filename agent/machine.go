package agent

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/launchd"
	"tabwarden/launchd/watchdog"
)

// wireMachine follows the settings and the machine's resources, keeps it awake, and has the agent itself watched.
func (a *agent) wireMachine() {
	// Making a status takes the lock of every part.
	dog := watchdog.Watchdog{Interval: watchdog.Interval, Probe: func() { a.board.Now() }, Progress: a.rounds(), CrashLog: a.Home.Path(config.CrashLog)}
	a.run(
		a.settings.Serve, dog.Keep, a.keepAwake, returnMemory,
		func(ctx context.Context) { resources.Watch(ctx, a.Home, a.resources) },
		func(ctx context.Context) { a.doctor.LogProblems(ctx, &a.feed) },
	)
	publish(a, &a.resources.Found)
}

// keepAwake keeps the machine awake for as long as the setting is on.
func (a *agent) keepAwake(ctx context.Context) {
	wanted := func(now settings.Reading) bool { return now.Config.Agent.KeepAwake }
	for ctx.Err() == nil {
		if _, on := a.settings.Current.Await(ctx, wanted); !on {
			return
		}
		awake, stop := a.settings.Current.While(ctx, wanted)
		if err := launchd.KeepAwake(awake); err != nil {
			slog.Warn("cannot keep the machine awake", "error", err)
		}
		<-awake.Done()
		stop()
	}
}

// returnMemory gives the system back what a burst of work has left. Go alone keeps some of that for good.
func returnMemory(ctx context.Context) {
	for tick := time.Tick(25 * time.Second); ; {
		select {
		case <-tick:
			debug.FreeOSMemory()
		case <-ctx.Done():
			return
		}
	}
}
