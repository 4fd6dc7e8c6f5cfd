package main

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/activity"
	"tabwarden/agent/config"
	"tabwarden/agent/control"
)

func (c *cli) pause() *cobra.Command {
	return c.withSession("the session (default: all, new ones too)", c.command("pause",
		"Refuse a session's actions until you resume it\n\nIts clients stay connected. The pause survives a restart.",
		"tabwarden pause --session shop\ntabwarden pause", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			return sayNotes(c.doAnyway(ctx, control.Action{Verb: control.Pause, Session: c.session}))
		}))
}

func (c *cli) resume() *cobra.Command {
	return c.withSession("the session (default: all)", c.command("resume", "End a pause", "tabwarden resume --session shop", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			return sayNotes(c.do(ctx, control.Action{Verb: control.Resume, Session: c.session}))
		}))
}

func sayNotes(result control.Result, err error) error {
	for _, note := range result.Done {
		say("tabwarden: %s", note)
	}
	return err
}

func (c *cli) done() *cobra.Command {
	return c.withSession("the session that asked (default: all)", c.command("done", "Tell a session that you have done what it asked",
		"tabwarden done --session shop", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			_, err := c.do(ctx, control.Action{Verb: control.Done, Session: c.session})
			return err
		}))
}

func (c *cli) activity() *cobra.Command {
	var limit uint
	cmd := c.withJSON(c.withSession("list only this session's", c.command("activity",
		"List who opened, was given, lost or closed which tab, and what was refused",
		"tabwarden activity --session shop --limit 20", cobra.NoArgs,
		func(context.Context, []string) error {
			events, err := (&activity.Log{Path: c.home.Path(config.ActivityFile)}).Read(c.session, int(limit))
			if err != nil {
				return err
			}
			return c.report(events, func(w io.Writer) {
				for _, e := range events {
					if when := e.Time.Local().Format(time.DateTime); e.Tab != 0 {
						row(w, when, e.Session, e.Kind, e.Tab, strings.TrimSpace(e.URL+" "+e.Why))
					} else {
						row(w, when, e.Session, e.Kind, e.Method, e.Why+e.Path)
					}
				}
			})
		})))
	cmd.Flags().UintVar(&limit, "limit", 50, "how many of the latest to list; 0 for all")
	return cmd
}
