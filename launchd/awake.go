package launchd

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// KeepAwake keeps the machine from sleeping until ctx ends, and then returns
// nil. It returns an error as soon as it no longer can. The display may still
// sleep. Its helper process ends with ours, even after kill -9.
func KeepAwake(ctx context.Context) error {
	return hold(ctx, awakeCommand(runtime.GOOS, os.Getpid()))
}

func awakeCommand(goos string, pid int) Command {
	if goos == "darwin" {
		return Command{"caffeinate", "-i", "-w", strconv.Itoa(pid)}
	}
	// cat ends when its stdin closes, which the kernel does for us if we die.
	return Command{"systemd-inhibit", "--what=sleep", "--who=tabwarden", "--why=Agents are using Chrome", "cat"}
}

// hold runs c until ctx ends, with a stdin that stays open as long.
func hold(ctx context.Context, c Command) error {
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return fmt.Errorf("cannot keep this machine awake: %w", err)
	}
	cmd.Cancel = func() error {
		stdin.Close()
		return cmd.Process.Kill()
	}
	cmd.WaitDelay = time.Second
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
