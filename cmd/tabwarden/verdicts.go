package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/home/config"
	"tabwarden/agent/record/verdicts"
)

func (c *cli) verdicts() *cobra.Command {
	var (
		filter       verdicts.Filter
		since        string
		csv, summary bool
	)
	cmd := c.withJSON(c.withSession("only this session's runs", c.command("verdicts", "List Gate 0's verdicts, newest first",
		"tabwarden verdicts --failed --since 24h\ntabwarden verdicts --summary --since 7d\ntabwarden verdicts --csv --limit 0 > verdicts.csv", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			if filter.Since, err = verdicts.ParseSince(since, time.Now()); err != nil {
				return misuse{err}
			}
			if filter.Limit < 0 {
				return misusef("--limit may not be negative; 0 lists all")
			}
			filter.Session = c.session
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
		})))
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
