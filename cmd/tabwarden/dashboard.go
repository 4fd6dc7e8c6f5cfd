package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
)

func (c *cli) dashboard() *cobra.Command {
	var printing, revoking bool
	cmd := c.withJSON(c.command("dashboard",
		"See every session live, take a tab over, and read the history\n\n"+
			"It opens as a tab of yours in the shared Chrome. From another machine, forward any local port to the\n"+
			"one in the printed address, and open that address with your port in its place. An address lets a\n"+
			"browser in for 15 minutes, and a page that is open then stays in.",
		"tabwarden dashboard\nssh mini tabwarden dashboard --print", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			if revoking {
				if err := api.Send(ctx, c, api.RevokeDashboard{}); err != nil {
					return err
				}
				say("tabwarden: every dashboard that is open, and every address so far, is shut out")
			}
			switch {
			case printing || c.json:
				result, err := api.Do(ctx, c, api.DashboardAddress{})
				if err != nil {
					return err
				}
				return c.report(map[string]string{"address": result.Address}, func(w io.Writer) { fmt.Fprintln(w, result.Address) })
			case revoking:
				return nil
			}
			return api.Send(ctx, c, api.OpenDashboard{})
		}))
	cmd.Flags().BoolVar(&printing, "print", false, "print the whole address, and open nothing")
	cmd.Flags().BoolVar(&revoking, "revoke", false, "choose a new secret, which shuts out every open page and every address so far")
	return cmd
}
