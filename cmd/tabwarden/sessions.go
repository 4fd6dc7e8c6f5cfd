package main

import (
	"context"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
)

func (c *cli) pause() *cobra.Command {
	return c.withSession("the session (default: all, new ones too)", c.command("pause",
		"Refuse a session's actions until you resume it\n\nIts clients stay connected. The pause survives a restart.",
		"tabwarden pause --session shop\ntabwarden pause", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			return sayNotes(api.Do(ctx, c.anyway(ctx), api.Pause{Session: c.session}))
		}))
}

func (c *cli) resume() *cobra.Command {
	return c.withSession("the session (default: all)", c.command("resume", "End a pause", "tabwarden resume --session shop", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			return sayNotes(api.Do(ctx, c, api.Resume{Session: c.session}))
		}))
}

func sayNotes(result api.Notes, err error) error {
	for _, note := range result.Done {
		say("tabwarden: %s", note)
	}
	return err
}

func (c *cli) done() *cobra.Command {
	action := api.Done{}
	cmd := c.withSession("the session that asked (default: all)", c.command("done",
		"Answer a session: you have done what it asked, or it may use the site or send the write\n\n"+
			"With --no the site stays closed, the write is not sent, or the session is told that you will not help.\n"+
			"A yes is for one site or write: while several asks wait, name one with --ask, or --site and --session.",
		"tabwarden done --session shop\ntabwarden done --no --site mail.example", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			action.Session = c.session
			return sayNotes(api.Do(ctx, c, action))
		}))
	cmd.Flags().BoolVar(&action.No, "no", false, "answer no")
	cmd.Flags().BoolVar(&action.Like, "like", false, "also allow writes like this one, until the session's work ends")
	cmd.Flags().BoolVar(&action.Always, "always", false, "always allow POSTs to this write's path, since they only read")
	cmd.MarkFlagsMutuallyExclusive("no", "like", "always")
	cmd.Flags().IntVar(&action.Ask, "ask", 0, "answer only the ask with this id")
	cmd.Flags().StringVar(&action.Site, "site", "", "answer only the ask for this site")
	return cmd
}
