package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/api"
	"tabwarden/agent/sites"
)

func (c *cli) sites() *cobra.Command {
	cmd := c.withJSON(c.withSession("only what applies to this session", c.command("sites [URL]",
		"Show which sites the sessions may use, and which rule decides\n\n"+
			"With a URL it exits 0 if that may be a session's page now, and 1 if it is closed or must be asked for.\n"+
			"With none it exits 1 only if the rules have a mistake. They are under [sites] and [session.NAME] in config.toml.",
		"tabwarden sites\ntabwarden sites --session shop https://bank.example/login", cobra.MaximumNArgs(1),
		func(_ context.Context, args []string) error {
			report, err := sites.Read(c.home, c.session, strings.Join(args, ""))
			if err != nil {
				return misuse{err}
			}
			yes := len(report.Problems) == 0
			if report.Decision != nil {
				yes = report.Decision.Access == "open"
			}
			return answer(yes, c.report(report, func(w io.Writer) { printSites(w, report, c.session) }))
		})))
	cmd.AddCommand(c.allowSite(), c.withdrawSite(), c.keepOff(), c.confirmSite())
	return cmd
}

func printSites(w io.Writer, report sites.Report, session string) {
	defer printProblems(w, report.Problems)
	for _, note := range report.Notes {
		say("%s", note)
	}
	if report.Decision != nil {
		row(w, report.Decision.Access, report.Decision.Why)
		if session == "" && slices.ContainsFunc(report.Rules, func(s sites.Section) bool { return s.Section != "[sites]" }) {
			say("Some sessions have rules of their own: name one with --session.")
		}
		return
	}
	for _, section := range report.Rules {
		name := section.Section
		if section.Salvaged {
			name += ", as far as it can be read"
		}
		for i, values := range [][]string{section.Deny, section.Ask, section.Only, section.Confirm, section.Reads, section.Allow} {
			for _, value := range values {
				row(w, []string{"deny", "ask", "only", "confirm", "reads", "allow"}[i], value, name)
			}
		}
	}
	for _, site := range report.KeptOff {
		row(w, "deny", site, "Keep agents off this site")
	}
	for _, site := range report.Confirm {
		row(w, "confirm", site, "Ask before agents change anything here")
	}
	for _, place := range report.Reads {
		row(w, "reads", place, "Always allow this path")
	}
	for _, yes := range report.Grants {
		row(w, "yes", strings.TrimSpace(yes.Site+" "+yes.Writes), "to "+yes.Session+", until its work ends or "+yes.Until.Local().Format(time.Kitchen))
	}
	if len(report.Rules)+len(report.KeptOff)+len(report.Confirm)+len(report.Problems) == 0 {
		row(w, "There are no site rules, so every site is open. `tabwarden sites --help` says where they go.")
	}
}

func (c *cli) allowSite() *cobra.Command {
	cmd := c.withSession("the session", c.command("allow SITE", "Say yes to a session for a site that it must ask for, before it asks or after a no",
		"tabwarden sites allow mail.example --session shop", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			return sayNotes(api.Do(ctx, c, api.Allow{Session: c.session, Site: args[0]}))
		}))
	_ = cmd.MarkFlagRequired("session")
	return cmd
}

func (c *cli) withdrawSite() *cobra.Command {
	return c.withSession("the session (default: all)", c.command("withdraw [SITE]", "Take back a yes for a site, or every yes",
		"tabwarden sites withdraw mail.example --session shop\ntabwarden sites withdraw", cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) error {
			return sayNotes(api.Do(ctx, c.anyway(ctx), api.Withdraw{Session: c.session, Site: strings.Join(args, "")}))
		}))
}

func (c *cli) keepOff() *cobra.Command {
	var undo bool
	cmd := c.command("keep-off SITE", "Close a site to every session, with no file to edit",
		"tabwarden sites keep-off bank.example\ntabwarden sites keep-off --undo bank.example", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			return sayNotes(api.Do(ctx, c.anyway(ctx), api.KeepOff{Site: args[0], On: !undo}))
		})
	cmd.Flags().BoolVar(&undo, "undo", false, "stop keeping agents off it")
	return cmd
}

func (c *cli) confirmSite() *cobra.Command {
	var undo bool
	cmd := c.command("confirm SITE", "Have every session's writes to a site wait for your yes, with no file to edit",
		"tabwarden sites confirm crm.example\ntabwarden sites confirm --undo crm.example", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			return sayNotes(api.Do(ctx, c.anyway(ctx), api.Confirm{Site: args[0], On: !undo}))
		})
	cmd.Flags().BoolVar(&undo, "undo", false, "stop asking, and forget the paths there that are always allowed")
	return cmd
}
