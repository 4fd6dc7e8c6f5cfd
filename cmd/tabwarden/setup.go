package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tabwarden/agent/chat"
	"tabwarden/agent/chat/claude"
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
entries, and leaves a backup beside each file that it changes. It then also installs
Playwright MCP, and the hook that gives each of Claude Code's subagents its own tab.`,
		"tabwarden setup --apply\ntabwarden setup\ntabwarden setup --json", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			if apply {
				return c.applySetup(ctx)
			}
			servers := map[string]claude.Entry{claude.DesktopName: c.desktopEntry()}
			return c.report(map[string]any{"mcpServers": servers}, func(w io.Writer) {
				row(w, c.codeEntry().Line())
				say("`tabwarden setup --apply` does that, and adds the hook without which a chat's subagents share one tab.")
			})
		}))
	cmd.Flags().BoolVar(&apply, "apply", false, "change the clients' settings")
	return cmd
}

func (c *cli) setupAdvice() []string { return claude.Advice(c.codeEntry()) }

func (c *cli) applySetup(ctx context.Context) error {
	code := claude.RegisterCode(ctx, c.codeEntry())
	clients := []claude.Outcome{code, claude.RegisterDesktop(c.desktopEntry())}
	steps, result := slices.Clone(clients), map[string]any{"clients": clients}
	if code.Registered() {
		hook := claude.RegisterHook(c.codeEntry())
		steps, result["hook"] = append(steps, hook), hook
	}
	registered, failed := slices.ContainsFunc(steps, claude.Outcome.Registered), slices.ContainsFunc(steps, claude.Outcome.Failed)
	result["ok"] = registered && !failed
	if registered {
		server := c.installServer(ctx)
		steps, result["server"] = append(steps, server), server
	}
	err := c.report(result, func(w io.Writer) {
		for _, step := range steps {
			printOutcome(w, step)
		}
	})
	if err == nil && !registered && !failed {
		return errors.New("neither client was found: install one and open it once, then run this again")
	}
	return answer(!failed, err)
}

// installServer may fail without failing the set-up, since the first chat tries again.
func (c *cli) installServer(ctx context.Context) claude.Outcome {
	server := chat.DefaultServer(c.home)
	outcome := claude.Outcome{Client: server.String(), Result: claude.Unchanged}
	switch _, installed, err := server.Install(ctx); {
	case err != nil:
		outcome.Result, outcome.Notes = claude.Failed, []string{err.Error(), "The first chat will try again. It needs Node.js and a network."}
	case installed:
		outcome.Result = claude.Added
	}
	return outcome
}

func printOutcome(w io.Writer, o claude.Outcome) {
	row(w, o.Client, strings.ReplaceAll(string(o.Result), "_", " "))
	if o.Registered() && o.File != "" {
		row(w, "", "File: "+o.File)
	}
	if o.Backup != "" {
		row(w, "", "Backup: "+o.Backup)
	}
	for _, note := range o.Notes {
		row(w, "", note)
	}
}
