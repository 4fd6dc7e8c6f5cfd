package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/record/verdicts"
)

func (c *cli) activity() *cobra.Command {
	var (
		cmd     *cobra.Command
		limit   uint
		since   string
		follow  bool
		changes bool
	)
	cmd = c.withJSON(c.withSession("list only this session's", c.command("activity",
		"List what sessions did: their tabs, pages, clicks and writes, and what was kept from them\n\nRepeats are one line. No line has typed text, a request's body, a cookie's value or a query.",
		"tabwarden activity --changes --since 2h\ntabwarden activity --session shop\ntabwarden activity --follow", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			query := activity.Query{Session: c.session, Changes: changes, Limit: int(limit)}
			if query.Since, err = verdicts.ParseSince(since, time.Now()); err != nil {
				return misuse{err}
			}
			if since != "" && !cmd.Flags().Changed("limit") {
				query.Limit = 0
			}
			log := &activity.Log{Path: c.home.Path(config.ActivityFile)}
			defer log.Close()
			if follow {
				return c.followActivity(ctx, log, query)
			}
			events, err := log.List(query)
			if err != nil {
				return err
			}
			write := writeEvents
			if changes {
				write = writeChanges
			}
			return c.report(events, func(w io.Writer) { write(w, events) })
		})))
	flags := cmd.Flags()
	flags.UintVar(&limit, "limit", 50, "how many of the latest to list; 0 for all, as with --since alone")
	flags.StringVar(&since, "since", "", "from when: 90m, 7d, today, or a date")
	flags.BoolVar(&changes, "changes", false, "list only writes, uploads and changes to cookies")
	flags.BoolVarP(&follow, "follow", "f", false, "go on listing until interrupted; with --json, one object a line")
	return cmd
}

func (c *cli) followActivity(ctx context.Context, log *activity.Log, query activity.Query) error {
	lines := json.NewEncoder(os.Stdout)
	lines.SetEscapeHTML(false)
	for events, err := range log.Follow(ctx, query) {
		if err != nil {
			return err
		}
		if !c.json {
			writeEvents(os.Stdout, events)
			continue
		}
		for _, event := range events {
			if err := lines.Encode(event); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeEvents gives its columns a least width, so that lines that are written later stay in them.
func writeEvents(w io.Writer, events []activity.Event) {
	const tabWidth = 10
	sessionWidth := 12
	for _, e := range events {
		sessionWidth = max(sessionWidth, len([]rune(e.Session)))
	}
	for _, e := range events {
		tab := ""
		if e.Tab != 0 {
			tab = fmt.Sprint(e.Tab)
		}
		line := fmt.Sprintf("%s  %-*s  %-10s  %-*s  %s", e.Time.Local().Format(time.DateTime), sessionWidth, e.Session, e.Kind, tabWidth, tab, e.Summary())
		fmt.Fprintln(w, plain.Line(line, 5000))
	}
}

// writeChanges fits a spell of work in a screenful: a run of like writes is one line, and so is all telemetry.
func writeChanges(w io.Writer, events []activity.Event) {
	lines, telemetry := activity.Digest(events)
	writeEvents(w, lines)
	if telemetry != "" {
		fmt.Fprintln(w, plain.Line("Also "+telemetry+". --json lists them.", 5000))
	}
	if len(events) == 0 {
		fmt.Fprintln(w, "No changes are on record.")
	}
}
