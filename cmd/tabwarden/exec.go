package main

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func (c *cli) exec() *cobra.Command {
	cmd := c.withSession(`the session (default "default")`, c.command("exec -- COMMAND...",
		"Run any DevTools client on one session's tabs\n\n"+
			"COMMAND finds the endpoint in TABWARDEN_ENDPOINT, and in place of {endpoint} in its\n"+
			"arguments. In place of {port} it gets a port that looks like Chrome's own, shows only\n"+
			"that session, and closes when it ends. Exits as COMMAND does.",
		"tabwarden exec --session shop -- node checkout.js {endpoint}\ntabwarden exec --private -- npx lighthouse https://example.com --port {port}",
		func(_ *cobra.Command, command []string) error {
			if len(command) == 0 || command[0] == "" {
				return misusef("give the command to run, after `--`")
			}
			return nil
		},
		func(ctx context.Context, command []string) error {
			session := c.ownSession()
			endpoint, _, err := c.endpointOf(session)
			if err != nil {
				return err
			}
			// The command runs anyway: it may wait for the agent, but its own error would not name the cause.
			if _, err := c.askStatus(ctx); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				say("tabwarden: %v", err)
			}
			client, closePort, err := clientCommand(command, session, endpoint)
			if err != nil {
				return err
			}
			defer closePort()
			code, err := exitCodeOf(client, runPassingSignals(client))
			if err == nil && code != 0 {
				return exit(code)
			}
			return err
		}))
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// runPassingSignals leaves it to a command what each signal means, so that it keeps its port while
// it winds up, and a shell or a REPL outlasts Ctrl-C.
func runPassingSignals(cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return err
		case s := <-signals:
			// A terminal has sent these two to the command already.
			if typed := s == syscall.SIGINT || s == syscall.SIGQUIT; !typed || !hasTerminal() {
				_ = cmd.Process.Signal(s)
			}
		}
	}
}
