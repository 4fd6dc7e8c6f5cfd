package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"tabwarden/agent"
	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

func (c *cli) alerts() *cobra.Command {
	return parent("alerts", "Try the alerts that config.toml sets up", c.withJSON(c.command("test",
		"Send an alert to the webhook and the command now\n\nThe agent sends it, if it runs. Exits 0 only if each of them took it.",
		"tabwarden alerts test", cobra.NoArgs, c.testAlerts)))
}

func (c *cli) testAlerts(ctx context.Context, _ []string) error {
	result, err := api.Do(ctx, c, api.TestAlerts{})
	if isDown(model.Status{}, err) {
		say("The agent is not running, so this command sends the alert, and no others will follow.")
		result, err = api.Do(ctx, agent.StandIn(c.home), api.TestAlerts{})
	}
	if err != nil {
		return err
	}
	report := struct {
		Delivered []string         `json:"delivered"`
		Problems  []health.Problem `json:"problems"`
	}{append([]string{}, result.Done...), append([]health.Problem{}, result.Problems...)}
	return answer(len(report.Problems) == 0, c.report(report, func(w io.Writer) {
		for _, name := range report.Delivered {
			row(w, "Delivered", "to the "+name)
		}
		printProblems(w, report.Problems)
	}))
}
