package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent"
	"tabwarden/agent/config"
	"tabwarden/agent/gate0"
	"tabwarden/agent/verdicts"
)

func (c *cli) gate0() *cobra.Command {
	var (
		request gate0.Request
		tab     string
		cmd     *cobra.Command
	)
	cmd = c.withJSON(c.withSession("accept only this session's group", c.command("gate0",
		"Prove that this is the right Chrome, with a Claude tab in front\n\nExits 0 on a pass and 1 on anything else. Every run is recorded.",
		"tabwarden gate0 || exit\ntabwarden gate0 --title Threads --phase post", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			// A script's empty variable must not turn into a weaker check.
			for name, value := range map[string]string{"title": request.Title, "url": request.URL, "tab": tab} {
				if cmd.Flags().Changed(name) && value == "" {
					return misusef("--%s is empty: give it a value, or leave it out", name)
				}
			}
			if request.Timeout <= 0 {
				return misusef("--timeout must be above 0, such as 5s")
			}
			if tab != "" {
				if request.Tab, err = parseTab(tab); err != nil {
					return err
				}
			}
			request.Session = c.session
			verdict := agent.Gate0(ctx, c.home, c.agent, request)
			return answer(verdict.Pass, c.report(verdict, func(w io.Writer) { row(w, verdict) }))
		})))
	flags := cmd.Flags()
	flags.StringVar(&request.Title, "title", "", "the tab's title must contain this")
	flags.StringVar(&request.URL, "url", "", "the tab must be at this address")
	flags.StringVar(&tab, "tab", "", "the tab must have this id")
	flags.StringVar(&request.Phase, "phase", "", "a label for the record")
	flags.BoolVar(&request.NoRecover, "no-recover", false, "change nothing on screen")
	flags.DurationVar(&request.Timeout, "timeout", gate0.DefaultTimeout, "the limit for the whole run")
	return cmd
}

func (c *cli) verdicts() *cobra.Command {
	var (
		filter       verdicts.Filter
		since        string
		csv, summary bool
	)
	cmd := c.withJSON(c.command("verdicts", "List Gate 0's verdicts, newest first",
		"tabwarden verdicts --failed --since 24h\ntabwarden verdicts --summary --since 7d\ntabwarden verdicts --csv --limit 0 > verdicts.csv", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			if filter.Since, err = verdicts.ParseSince(since, time.Now()); err != nil {
				return misuse{err}
			}
			if filter.Limit < 0 {
				return misusef("--limit may not be negative; 0 lists all")
			}
			record := verdicts.At(c.home.Path(config.RecordFile))
			if summary {
				days, err := record.Summary(ctx, filter)
				return write(c, days, err, verdicts.WriteSummary)
			}
			list, err := record.List(ctx, filter)
			if csv {
				return write(c, list, err, verdicts.WriteCSV)
			}
			return write(c, list, err, verdicts.WriteTable)
		}))
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "from when: 90m, 7d, today, or a date")
	flags.BoolVar(&filter.Failed, "failed", false, "only failures")
	flags.StringVar(&filter.Phase, "phase", "", "only runs with this label")
	flags.IntVar(&filter.Limit, "limit", 50, "the most to list; 0 for all")
	flags.BoolVar(&csv, "csv", false, "print CSV")
	flags.BoolVar(&summary, "summary", false, "count each day's runs")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	cmd.MarkFlagsMutuallyExclusive("csv", "summary")
	return cmd
}

func write[T any](c *cli, value T, err error, asText func(io.Writer, T) error) error {
	switch {
	case err != nil:
		return err
	case c.json:
		return c.report(value, nil)
	}
	return asText(os.Stdout, value)
}
