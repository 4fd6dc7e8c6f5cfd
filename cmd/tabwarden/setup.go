package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabwarden/agent/chat/claude"

	"github.com/spf13/cobra"
)

// setupLine registers tabwarden with Claude Code by its whole path, since it may not be on the PATH.
var setupLine = serverEntry().Line()

func serverEntry() claude.Entry {
	program, err := os.Executable()
	if err != nil {
		program = "tabwarden"
	}
	return claude.Entry{Command: program, Args: []string{"mcp"}}
}

// codeEntry names the home unless it is the usual one, since a chat may start from a shell that does not.
func (c *cli) codeEntry() claude.Entry {
	entry := serverEntry()
	if root, _ := os.UserConfigDir(); string(c.home) != filepath.Join(root, "tabwarden") {
		entry.Env = map[string]string{"TABWARDEN_HOME": string(c.home)}
	}
	return entry
}

// desktopEntry has a PATH because Claude Desktop lacks a shell's, and npx needs to find node.
func (c *cli) desktopEntry() claude.Entry {
	entry := serverEntry()
	entry.Args = append(entry.Args, "--session", "desktop")
	entry.Env = map[string]string{"PATH": os.Getenv("PATH"), "TABWARDEN_HOME": string(c.home)}
	return entry
}

func (c *cli) setup() *cobra.Command {
	var apply bool
	cmd := c.withJSON(c.command("setup", `Register tabwarden with Claude Code and Claude Desktop, or print how to

It prints one line for Claude Code, or with --json the entry for Claude Desktop's
claude_desktop_config.json. With --apply it registers with both, keeps their other
entries, and leaves a backup beside each file that it changes.`,
		"tabwarden setup --apply\ntabwarden setup\ntabwarden setup --json", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			if apply {
				return c.applySetup(ctx)
			}
			servers := map[string]claude.Entry{claude.Name: c.desktopEntry()}
			return c.report(map[string]any{"mcpServers": servers}, func(w io.Writer) { row(w, c.codeEntry().Line()) })
		}))
	cmd.Flags().BoolVar(&apply, "apply", false, "change the clients' settings")
	return cmd
}

func (c *cli) applySetup(ctx context.Context) error {
	clients := []claude.Outcome{claude.RegisterCode(ctx, c.codeEntry()), claude.RegisterDesktop(c.desktopEntry())}
	registered, failed := slices.ContainsFunc(clients, claude.Outcome.Registered), slices.ContainsFunc(clients, claude.Outcome.Failed)
	err := c.report(map[string]any{"ok": registered && !failed, "clients": clients}, func(w io.Writer) {
		for _, client := range clients {
			row(w, client.Client, strings.ReplaceAll(string(client.Result), "_", " "))
			if client.Registered() {
				row(w, "", "File: "+client.File)
			}
			if client.Backup != "" {
				row(w, "", "Backup: "+client.Backup)
			}
			for _, note := range client.Notes {
				row(w, "", note)
			}
		}
	})
	if err == nil && !registered && !failed {
		return errors.New("neither client was found: install one and open it once, then run this again")
	}
	return answer(!failed, err)
}
