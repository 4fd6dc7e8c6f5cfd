package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"tabwarden/agent/chat"
)

// hook prints nothing, since Claude Code reads a decision there, and never exits 2, which would block the call.
func (c *cli) hook() *cobra.Command {
	return c.command("hook", `Tell a chat's server which subagent makes the next call

This is Claude Code's PreToolUse hook, which `+"`tabwarden setup --apply`"+` installs.
It approves nothing and blocks nothing, and does not need the agent.`,
		"tabwarden hook < input.json", cobra.ArbitraryArgs,
		func(context.Context, []string) error {
			err := chat.NoteCall(c.home, os.Stdin)
			if errors.Is(err, chat.ErrNoHookInput) {
				say("tabwarden: %v", err)
				return nil
			}
			return err
		})
}
