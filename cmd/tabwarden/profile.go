package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

// ofOneProfile are the commands that take --profile.
var ofOneProfile = []string{
	"mcp", "exec", "endpoint", "ask", "gate0", "tabs", "open", "claim", "release", "show", "close", "screenshot", "pause", "resume", "done", "tidy",
	"status", "doctor", "repair", "chrome restart", "chrome keep", "adopt", "signin", "backup", "restore", "logs",
}

func (c *cli) addProfileFlags(root *cobra.Command) {
	for _, path := range ofOneProfile {
		cmd, _, _ := root.Find(strings.Fields(path))
		cmd.Flags().StringVar(&c.profile, "profile", "", "the `name` of a profile: see \"tabwarden profile\"")
		_ = cmd.RegisterFlagCompletionFunc("profile", c.completeProfiles)
	}
}

func (c *cli) completeProfiles(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if c.findHome() == nil {
		names = c.home.Profiles()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// checkProfile refuses an empty --profile too, since a script's unset variable must not choose another account.
func (c *cli) checkProfile(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("profile") {
		return nil
	}
	if c.private {
		return misusef("a private Chrome has no profile: leave out --profile or --private")
	}
	if c.session == "" && !cmd.Flags().Changed("ask") && slices.Contains([]string{"pause", "resume", "done"}, cmd.Name()) {
		return misusef("with no --session, `%s` is for the sessions of every profile: name one, or leave out --profile", cmd.Name())
	}
	if err := config.CheckProfile(c.profile, c.home.Profiles()); err != nil {
		return misuse{err}
	}
	return nil
}

// ownSession is the session of a command that needs one. Each profile has its own for those that name none.
func (c *cli) ownSession() string { return cmp.Or(c.session, c.profile, model.DefaultSession) }

func (c *cli) profiles() *cobra.Command {
	add := c.command("add NAME", "Make a profile, with no logins yet", "tabwarden profile add work", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			if err := config.CheckProfileName(args[0]); err != nil {
				return misuse{err}
			}
			if err := api.Send(ctx, c.anyway(ctx), api.AddProfile{Name: args[0]}); err != nil {
				return err
			}
			say("Sign in with `tabwarden profile open %s`. A session joins it with --profile %[1]s.", args[0])
			return nil
		})
	open := c.command("open NAME", "Show a profile's window, as for signing in", "tabwarden profile open work", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			if err := config.CheckProfile(args[0], c.home.Profiles()); err != nil {
				return err
			}
			return api.Send(ctx, c, api.OpenProfile{Profile: args[0]})
		})
	remove := c.command("remove NAME", "Quit a profile's Chrome, and move its folder aside\n\nNothing is deleted.", "tabwarden profile remove work", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			result, err := api.Do(ctx, c.anyway(ctx), api.RemoveProfile{Name: args[0]})
			for _, line := range result.Done {
				fmt.Println(line)
			}
			return err
		})
	open.ValidArgsFunction, remove.ValidArgsFunction = c.completeProfiles, c.completeProfiles
	list := c.withJSON(c.command("list", "List the profiles and their sessions", "tabwarden profile list", cobra.NoArgs, c.listProfiles))
	return parent("profile", "Keep several accounts side by side, each in a Chrome of its own", add, list, open, remove)
}

// shownProfile is a profile as `profile list` prints it.
type shownProfile struct {
	Name     string   `json:"name"`
	State    string   `json:"state"`
	Tabs     int      `json:"tabs"`
	Sessions []string `json:"sessions"`
	Path     string   `json:"path"`
}

func (c *cli) listProfiles(ctx context.Context, _ []string) error {
	status, err := c.askStatus(ctx)
	if err != nil {
		status = server.StatusWhileDown(ctx, c.home)
	}
	var all []shownProfile
	for _, name := range c.home.Profiles() {
		own := status.In(name)
		settings, _ := c.home.ConfigOf(name) // `status` reports a mistake.
		shown := shownProfile{name, own.Chrome.State, own.Tabs.Owned + own.Tabs.Yours, []string{}, settings.Chrome.Profile}
		for _, session := range own.Sessions {
			shown.Sessions = append(shown.Sessions, session.Name)
		}
		all = append(all, shown)
	}
	return c.report(all, func(w io.Writer) {
		row(w, "NAME", "CHROME", "TABS", "SESSIONS")
		for _, p := range all {
			row(w, p.Name, p.State, p.Tabs, strings.Join(p.Sessions, ", "))
		}
	})
}
