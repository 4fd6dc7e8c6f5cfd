package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent"
	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
)

// How long a command waits for an agent that has taken its call.
const (
	briefTimeout  = 5 * time.Second
	actionTimeout = 3 * time.Minute
)

// cli is what the commands share. Only one of them runs.
type cli struct {
	started bool // the command line has been accepted
	json    bool
	session string
	profile string
	private bool
	home    config.Home
	agent   api.Client
}

type action func(ctx context.Context, args []string) error

// command makes a command that needs the home. The first line of help is its summary.
func (c *cli) command(use, help, example string, args cobra.PositionalArgs, run action) *cobra.Command {
	short, _, _ := strings.Cut(help, "\n")
	return &cobra.Command{
		Use: use, Short: short, Long: help, Example: "  " + strings.ReplaceAll(example, "\n", "\n  "), Args: args,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("session") {
				if err := model.CheckName(c.session); err != nil {
					return err
				}
			}
			c.started = true
			if err := c.findHome(); err != nil {
				return err
			}
			if err := c.checkProfile(cmd); err != nil {
				return err
			}
			return run(cmd.Context(), args)
		},
	}
}

func (c *cli) findHome() (err error) {
	if c.home, err = config.FindHome(); err != nil {
		return err
	}
	socket, err := c.home.Socket()
	c.agent = api.Client(socket)
	return err
}

func (c *cli) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return cmd
}

func (c *cli) withPrivate(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&c.private, "private", false, "use a headless Chrome of the session's own, with none of your logins")
	return cmd
}

func (c *cli) withSession(help string, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVarP(&c.session, "session", "s", "", help)
	_ = cmd.RegisterFlagCompletionFunc("session", func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if c.findHome() == nil {
			status, _ := c.askStatus(cmd.Context())
			for _, session := range status.Sessions {
				names = append(names, session.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func (c *cli) askStatus(ctx context.Context) (model.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	return c.agent.Status(ctx)
}

// Call makes a request of the agent, which has a limited time to carry it out.
func (c *cli) Call(ctx context.Context, request api.Message) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	return api.In(c.agent, c.profile).Call(ctx, request)
}

// anyway is the agent, or this process in its place if the agent is down.
func (c *cli) anyway(ctx context.Context) api.Caller {
	if _, err := c.askStatus(ctx); err != nil {
		return api.In(agent.StandIn(c.home), c.profile)
	}
	return api.In(c.agent, c.profile)
}

// report prints value as JSON if that was asked for, and otherwise calls text.
func (c *cli) report(value any, text func(w io.Writer)) error {
	if c.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text(w)
	return w.Flush()
}

// row prints one row of a table. Its cells may hold untrusted text.
func row(w io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = plain.Line(fmt.Sprint(cell), 2000)
	}
	fmt.Fprintln(w, strings.Join(texts, "\t"))
}

// say tells the person something that is not a result.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, plain.Line(fmt.Sprintf(format, args...), 2000))
}

// answer turns a yes or no into the exit code.
func answer(yes bool, err error) error {
	if err == nil && !yes {
		return exitNo
	}
	return err
}

func parseTab(text string) (int, error) {
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil || id < 1 {
		return 0, misusef("%q is not a tab id: `tabwarden tabs` lists them, as numbers", text)
	}
	return int(id), nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// awaitStatus polls until the agent's answer is good.
func (c *cli) awaitStatus(ctx context.Context, good func(model.Status, error) bool) error {
	for !good(c.askStatus(ctx)) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func isDown(_ model.Status, err error) bool { return errors.Is(err, api.ErrUnreachable) }
