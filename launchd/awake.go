package launchd

import (
	"context"
	"fmt"
	"runtime"
	"strings"
)

// KeepAwake keeps the machine from sleeping until ctx ends, and then returns
// nil. It returns an error as soon as it no longer can. The display may still
// sleep. Its helper process ends with ours, even after kill -9.
func KeepAwake(ctx context.Context) error {
	return hold(ctx, awakeCommand(runtime.GOOS))
}

func awakeCommand(goos string) Command {
	if goos == "darwin" {
		return Command{"caffeinate", "-i"}
	}
	return Command{"systemd-inhibit", "--what=sleep", "--who=tabwarden", "--why=Agents are using Chrome", "sleep", "infinity"}
}

// hold runs c until ctx ends.
func hold(ctx context.Context, c Command) error {
	cmd, err := Helper(ctx, c...)
	if err != nil {
		return fmt.Errorf("cannot keep this machine awake: %w", err)
	}
	out, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return nil
	}
	cause := strings.TrimSpace(string(out))
	switch {
	case cause != "":
	case err != nil:
		cause = err.Error()
	default:
		cause = "it ended early"
	}
	return fmt.Errorf("%s cannot keep this machine awake (%s): turn off sleep in the system's settings, and remove keep_awake from config.toml", c[0], cause)
}
