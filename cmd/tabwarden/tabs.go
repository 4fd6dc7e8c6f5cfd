package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
)

func (c *cli) tabCommands() []*cobra.Command {
	const forDefault = `the session that gets it (default "default")`
	return []*cobra.Command{
		c.withJSON(c.withSession("list only this session's tabs", c.command("tabs", "List the tabs and their owners",
			"tabwarden tabs\ntabwarden tabs --session research --json", cobra.NoArgs,
			func(ctx context.Context, _ []string) error {
				return c.listTabs(ctx, api.List{Session: c.session})
			}))),
		c.withSession(forDefault, c.open()),
		c.tabCommand("claim TAB", "Give a tab to a session", "tabwarden claim 1207 --session research", forDefault, func(tab int) api.Request {
			return api.Claim{Session: c.ownSession(), Tab: tab}
		}),
		c.tabCommand("release [TAB]", "Take a tab back, or all of a session's",
			"tabwarden release 1207\ntabwarden release --session research", "the tab's session", func(tab int) api.Request { return api.Release{Session: c.session, Tab: tab} }),
		c.tabCommand("show [TAB]", "Bring a tab to the front, or the one that a session is working in",
			"tabwarden show 1207\ntabwarden show --session research", "the tab's session", func(tab int) api.Request { return api.Show{Session: c.session, Tab: tab} }),
		c.tabCommand("close [TAB]", "Close a session's tab, or all of them, private ones too; never one of the person's",
			"tabwarden close 1207\ntabwarden close --session research", "the tab's session", func(tab int) api.Request { return api.Close{Session: c.session, Tab: tab} }),
	}
}

func (c *cli) tabCommand(use, help, example, sessionHelp string, request func(tab int) api.Request) *cobra.Command {
	cmd := c.withJSON(c.withSession(sessionHelp, c.command(use, help, example, cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) (err error) {
			var tab int
			switch {
			case len(args) == 1:
				if tab, err = parseTab(args[0]); err != nil {
					return err
				}
			case strings.HasSuffix(use, " TAB") || c.session == "":
				return misusef("give a tab's id: `tabwarden tabs` lists them")
			}
			return c.listTabs(ctx, request(tab))
		})))
	cmd.ValidArgsFunction = c.completeTabs
	return cmd
}

func (c *cli) completeTabs(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 && c.findHome() == nil {
		result, _ := api.Do(cmd.Context(), c, api.List{})
		for _, tab := range result.Tabs {
			if tab.Origin != model.Private {
				ids = append(ids, fmt.Sprintf("%d\t%s", tab.ID, plain.Line(tab.Title, 60)))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (c *cli) open() *cobra.Command {
	var (
		wait    bool
		timeout time.Duration
		cmd     *cobra.Command
	)
	cmd = c.withJSON(c.command("open URL", "Open a background tab in a session's group, and print its id",
		"tabwarden open https://example.com --session research\ntab=$(tabwarden open https://example.com --wait)", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			if _, err := gate0.Openable(args[0]); err != nil {
				return misuse{err}
			}
			if timeout <= 0 || !wait && cmd.Flags().Changed("timeout") {
				return misusef("--timeout goes with --wait, and must be above 0, such as 30s")
			}
			result, err := api.Do(ctx, c, api.Open{Session: c.ownSession(), URL: args[0]})
			if err != nil {
				return err
			}
			tab := result.Tabs[0]
			if wait {
				if tab, err = c.awaitPage(ctx, tab, timeout); err != nil {
					return err
				}
			}
			return c.report(present(tab), func(w io.Writer) { row(w, tab.ID) })
		}))
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the page; if it does not come, close the tab and exit 1")
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "the limit for --wait")
	return cmd
}

// awaitPage closes a tab whose page does not come, since the caller never learns its id.
func (c *cli) awaitPage(ctx context.Context, opened model.Tab, timeout time.Duration) (model.Tab, error) {
	look := func(ctx context.Context) (gate0.Facts, error) {
		return api.Do(ctx, c, gate0.Look{Session: opened.Session()})
	}
	tab, err := gate0.AwaitPage(ctx, look, opened.ID, timeout)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefTimeout)
		defer cancel()
		// This is refused if the person has taken the tab, and `tidy` gets one that is out of reach.
		_ = api.Send(ctx, c, api.Close{Session: opened.Session(), Tab: opened.ID})
	}
	return tab, err
}

// shownTab is a tab as the commands print it.
type shownTab struct {
	ID      int          `json:"id"`
	Session string       `json:"session"` // "" for the person's
	Title   string       `json:"title"`
	URL     string       `json:"url"`
	Window  int          `json:"window"`
	Index   int          `json:"index"`
	Active  bool         `json:"active"`
	Pinned  bool         `json:"pinned"`
	Group   string       `json:"group"`
	Origin  model.Origin `json:"origin,omitempty"`
	Profile string       `json:"profile,omitempty"`
}

func present(t model.Tab) shownTab {
	return shownTab{t.ID, t.Session(), t.Title, t.URL, t.Window, t.Index, t.Active, t.Pinned, t.Group.Title, t.Origin, t.Profile}
}

// listTabs carries out an action, and prints the tabs that it was about.
func (c *cli) listTabs(ctx context.Context, request api.Request) error {
	var result api.Tidied // api.Tabs, and what only Tidy adds
	answer, err := c.Call(ctx, api.Encode(request))
	if err == nil {
		err = json.Unmarshal(answer, &result)
	}
	if err != nil {
		return err
	}
	for _, tab := range result.Visited {
		say("Left tab %d (%q), as you have been in it. `tabwarden close %[1]d` closes it.", tab.ID, tab.Title)
	}
	tabs := []shownTab{}
	for _, tab := range result.Tabs {
		tabs = append(tabs, present(tab))
	}
	return c.report(tabs, func(w io.Writer) {
		if len(tabs) == 0 {
			say("No tabs.")
			return
		}
		row(w, "ID", "OWNER", "TITLE", "URL")
		for _, tab := range tabs {
			id := strconv.Itoa(tab.ID)
			if tab.Origin == model.Private {
				id = "private"
			}
			owner := cmp.Or(tab.Session, "(you)")
			if tab.Profile != "" {
				owner += " in " + tab.Profile
			}
			row(w, id, owner, plain.Line(tab.Title, 40), plain.Line(tab.URL, 80))
		}
	})
}

func (c *cli) tidy() *cobra.Command {
	action := api.Tidy{}
	cmd := c.withJSON(c.command("tidy",
		"Close the tabs that sessions opened and no longer use\n\nIt spares your tabs, those that you handed over or have been in, and a tab that a window is showing.",
		"tabwarden tidy --dry-run\ntabwarden tidy --older-than 10m", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			if action.Age < 0 {
				return misusef("--older-than may not be negative")
			}
			if action.DryRun {
				say("A dry run: these tabs would be closed.")
			}
			return c.listTabs(ctx, action)
		}))
	cmd.Flags().DurationVar(&action.Age, "older-than", time.Hour, "how long a tab must have gone unused")
	cmd.Flags().BoolVar(&action.DryRun, "dry-run", false, "list the tabs, and close nothing")
	return cmd
}
