package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
	"tabwarden/agent/chat"
)

//go:embed guide.md
var guideText string

func (c *cli) mcp() *cobra.Command {
	var idle time.Duration
	cmd := c.withSession("the session (default: the project folder's name, numbered if a live chat has it)", c.command("mcp [-- COMMAND...]",
		"Run an MCP server that sees only one session's tabs\n\nCOMMAND is Playwright MCP unless you give one. It finds the endpoint in\nPLAYWRIGHT_MCP_CDP_ENDPOINT, and in place of {endpoint} in its arguments. {port}\nthere is a port that looks like Chrome's own. tabwarden adds the tools ask_person\nand show_tab, and tells the chat what happens to its tabs.",
		setupLine+"\ntabwarden mcp --session research -- npx -y chrome-devtools-mcp --wsEndpoint {endpoint}", cobra.ArbitraryArgs,
		func(ctx context.Context, command []string) error {
			if idle <= 0 {
				return misusef("give an --idle above 0, such as 10m")
			}
			code, err := chat.Chat{
				Home: c.home, Agent: c.agent, Session: c.session, Profile: c.profile, Command: command, Endpoint: c.endpointOf, Private: c.private, Idle: idle,
				Warn: func(err error) { say("tabwarden: %v", err) },
			}.Run(ctx, os.Stdin, os.Stdout, os.Stderr)
			if err == nil && code != 0 {
				return exit(code)
			}
			return err
		}))
	cmd.Flags().DurationVar(&idle, "idle", 10*time.Minute, "end the server after this long with no call, until the next")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (c *cli) guide() *cobra.Command {
	return c.command("guide", "Print instructions for agents, to paste into CLAUDE.md", "tabwarden guide >> CLAUDE.md", cobra.NoArgs,
		func(context.Context, []string) error {
			_, err := fmt.Print(guideText)
			return err
		})
}

func (c *cli) ask() *cobra.Command {
	var (
		timeout time.Duration
		tab     string
	)
	cmd := c.withJSON(c.withSession(`the session that asks (default "default")`, c.command("ask MESSAGE",
		"Ask for the person, and wait until they have finished\n\nExits 0 when they mark it done, and 1 when they say no or the time is up.\nIt outlasts a restart of the agent.",
		`tabwarden ask --session shop "Please solve the CAPTCHA"`, cobra.ExactArgs(1),
		func(ctx context.Context, args []string) (err error) {
			action := api.Ask{Session: c.ownSession(), Message: args[0]}
			if strings.TrimSpace(action.Message) == "" || timeout <= 0 {
				return misusef("say what you need from the person, and give a --timeout above 0")
			}
			if tab != "" {
				if action.Tab, err = parseTab(tab); err != nil {
					return err
				}
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			err = action.Await(ctx, api.In(c.agent, c.profile), tab == "")
			done, declined, outcome := err == nil, errors.Is(err, api.ErrDeclined), "done"
			switch {
			case declined:
				outcome = err.Error()
			case errors.Is(err, context.DeadlineExceeded):
				outcome = fmt.Sprintf("timed out: the person did not mark it done within %s", timeout)
			case !done:
				return err
			}
			return answer(done, c.report(map[string]bool{"done": done, "declined": declined}, func(w io.Writer) { row(w, outcome) }))
		})))
	cmd.Flags().DurationVar(&timeout, "timeout", 10*time.Minute, "how long to wait")
	cmd.Flags().StringVar(&tab, "tab", "", "the tab to show the person (default: the one last worked in)")
	return cmd
}
