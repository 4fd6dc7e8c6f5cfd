package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"tabwarden/agent/home/config"
	"tabwarden/agent/record/verdicts"
)

func (c *cli) verdicts() *cobra.Command {
	var (
		filter       verdicts.Filter
		since        string
		limit        int
		csv, summary bool
	)
	cmd := c.withJSON(c.withSession("only this session's runs", c.command("verdicts", "List Gate 0's verdicts, newest first",
		"tabwarden verdicts --failed --since 24h\ntabwarden verdicts --summary --since 7d\ntabwarden verdicts --csv --limit 0 > verdicts.csv", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			now := verdicts.Now()
			filter.Since, err = verdicts.ParseSince(since, now)
			if err != nil {
				return misuse{err}
			}
			if limit < 0 {
				return misusef("--limit may not be negative; 0 lists all")
			}
			filter.Session = c.session
			record, write := verdicts.At(c.home.Path(config.RecordFile)), verdicts.WriteTable
			switch {
			case summary:
				return c.summarise(record.Summary(ctx, filter, now))
			case csv:
				write = verdicts.WriteCSV
			case c.json:
				write = verdicts.WriteJSON
			}
			return write(os.Stdout, record.All(ctx, filter, limit))
		})))
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "from when: 90m, 7d, today, or a date")
	flags.BoolVar(&filter.Failed, "failed", false, "only runs whose gate or command failed")
	flags.StringVar(&filter.Phase, "phase", "", "only runs with this label")
	flags.IntVar(&limit, "limit", 50, "the most to list; 0 for all")
	flags.BoolVar(&csv, "csv", false, "print CSV")
	flags.BoolVar(&summary, "summary", false, "count each day's runs")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	cmd.MarkFlagsMutuallyExclusive("csv", "summary")
	return cmd
}

func (c *cli) summarise(days []verdicts.Day, err error) error {
	switch {
	case err != nil:
		return err
	case c.json:
		return c.report(days, nil)
	}
	return verdicts.WriteSummary(os.Stdout, days)
}
