package launchd

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/google/renameio/v2"
)

// App is a program that macOS is to treat as started by itself. As our child it would share our
// coalition, so that either's end could take the other along, and ask for the camera in our name.
type App struct {
	Key     string // tells it from every other; the same key starts the same job again
	Command []string
	Env     []string
	Log     string
	Plist   string // where its definition goes. Outside LaunchAgents, it is not started at login.
}

// Start runs the app once, as a launchd job of its own. An earlier run must have ended, or it is stopped.
func (a App) Start(ctx context.Context) error { return a.start(ctx, thisHost()) }

func (a App) label() string {
	sum := sha256.Sum256([]byte(a.Key))
	return fmt.Sprintf("%s.chrome.%x", bundleID, sum[:4])
}

// Remove takes the job of an app that has ended out of launchd. Otherwise it stays there until logout.
func (a App) Remove(ctx context.Context) error {
	return launchAgent{host: thisHost(), label: a.label()}.stop(ctx)
}

func (a App) start(ctx context.Context, h *host) error {
	env := map[string]string{}
	for _, variable := range a.Env {
		// launchd sets these for each job, and ours would make the app pass for the agent.
		if name, value, _ := strings.Cut(variable, "="); !strings.HasPrefix(name, "XPC_") && name != "__CFBundleIdentifier" {
			env[name] = value
		}
	}
	definition, err := plistFile(a.Plist, map[string]any{
		"Label": a.label(), "ProgramArguments": a.Command, "EnvironmentVariables": env,
		"StandardOutPath": a.Log, "StandardErrorPath": a.Log, "LimitLoadToSessionType": "Aqua",
		"RunAtLoad": true, "KeepAlive": false, "ProcessType": "Interactive", "AbandonProcessGroup": true,
		"ExitTimeOut": int(exitTimeout.Seconds()),
	})
	if err != nil {
		return err
	}
	job := launchAgent{host: h, label: a.label()}
	if err := errors.Join(job.stop(ctx), renameio.WriteFile(a.Plist, definition.data, 0o600)); err != nil {
		return err
	}
	var r result
	_, err = poll(ctx, loadTimeout, func() bool {
		r = h.run(ctx, launchctl("bootstrap", job.domain(), a.Plist))
		return r.code != codeIO
	})
	if err != nil || r.ok() {
		return err
	}
	return r.fail("launchd did not start Chrome: check that you are logged in at this Mac's screen")
}
