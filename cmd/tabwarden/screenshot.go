package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
)

func (c *cli) screenshot() *cobra.Command {
	var output string
	cmd := c.withSession("the tab's session", c.command("screenshot [TAB] --output FILE",
		"Save a PNG of a session's tab; never one of the person's\n\nThe tab stays where it is. With only --session, it is the tab that the session is working in.",
		"tabwarden screenshot 1207 --output tab.png\ntabwarden screenshot --session research --output - > tab.png", cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) (err error) {
			action := api.Screenshot{Session: c.session}
			switch {
			case output == "":
				return misusef("say where the picture goes: --output FILE, or --output - for stdout")
			case len(args) == 1:
				if action.Tab, err = parseTab(args[0]); err != nil {
					return err
				}
			case c.session == "":
				return misusef("give a tab's id: `tabwarden tabs` lists them")
			}
			result, err := api.Do(ctx, c, action)
			if err != nil {
				return err
			}
			if output == "-" {
				_, err = os.Stdout.Write(result.Picture)
			} else {
				err = os.WriteFile(output, result.Picture, 0o600) // It may show a signed-in page.
			}
			if err != nil {
				return fmt.Errorf("saving the picture: %w: give --output a file that you may write", err)
			}
			return nil
		}))
	cmd.Flags().StringVarP(&output, "output", "o", "", "the file to write, or - for stdout")
	cmd.ValidArgsFunction = c.completeTabs
	return cmd
}
