package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"
)

const setupLine = "claude mcp add playwright -- tabwarden mcp"

func (c *cli) setup() *cobra.Command {
	return c.withJSON(c.command("setup",
		"Print how to register tabwarden with a client\n\nThat is one line for Claude Code, or with --json the entry for Claude Desktop's\nclaude_desktop_config.json.",
		"tabwarden setup\ntabwarden setup --json", cobra.NoArgs,
		func(context.Context, []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			// Claude Desktop does not have a shell's PATH, and npx needs to find node.
			env := map[string]string{"PATH": os.Getenv("PATH"), "TABWARDEN_HOME": string(c.home)}
			server := map[string]any{"command": program, "args": []string{"mcp", "--session", "desktop"}, "env": env}
			return c.report(map[string]any{"mcpServers": map[string]any{"playwright": server}}, func(w io.Writer) { row(w, setupLine) })
		}))
}
