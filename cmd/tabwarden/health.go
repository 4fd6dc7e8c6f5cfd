package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent"
	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/launchd"
)

func (c *cli) healthCommands() []*cobra.Command {
	return []*cobra.Command{c.status(), c.doctor(), c.repair(), c.alerts(), c.chrome(), c.profiles(), c.extension(), c.adopt(), c.signin(), c.backup(), c.restore(), c.logs()}
}

func (c *cli) status() *cobra.Command {
	return c.withJSON(c.command("status", "Show Chrome, the extension, the sessions and any problems\n\nExits 0 once clients can work.",
		"tabwarden status\ntabwarden status --json", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			status, err := c.askStatus(ctx)
			if err != nil {
				status = server.StatusWhileDown(ctx, c.home)
				status.Problems = c.explainSilence(err, status.Problems)
			}
			if c.profile != "" {
				status = status.In(c.profile)
			}
			// A profile that is closed starts for its first client.
			return answer(status.Ready || status.Chrome.Is(model.ChromeClosed), c.report(status, func(w io.Writer) { printStatus(w, status) }))
		}))
}

// explainSilence corrects a list of problems if the agent is not down, but has failed to answer in time.
func (c *cli) explainSilence(asking error, problems []health.Problem) []health.Problem {
	if !errors.Is(asking, context.DeadlineExceeded) {
		return problems
	}
	mistaken := []string{health.AgentDown.Code, health.GatewayPortTaken.Code, health.DashboardPortTaken.Code} // That agent has the ports.
	return append([]health.Problem{resources.WhySilent(c.home)}, slices.DeleteFunc(problems, func(p health.Problem) bool {
		return slices.Contains(mistaken, p.Code)
	})...)
}

func printStatus(w io.Writer, s model.Status) {
	chrome := s.Chrome.State
	if s.Chrome.PID != 0 {
		chrome += fmt.Sprintf(", process %d, up %s", s.Chrome.PID, time.Since(s.Chrome.Since).Round(time.Second))
	}
	if s.Chrome.Memory != 0 {
		chrome += fmt.Sprintf(", %d MB", s.Chrome.Memory>>20)
	}
	row(w, "Chrome", chrome)
	if s.Chrome.Update != "" {
		row(w, "Update", fmt.Sprintf("%s is installed and %s runs, until `tabwarden chrome restart`", s.Chrome.Update, s.Chrome.Version))
	}
	row(w, "Extension", s.Extension.State)
	row(w, "Tabs", fmt.Sprintf("%s · %d yours", count(s.Tabs.Owned, "agent tab"), s.Tabs.Yours))
	for _, p := range s.Profiles {
		row(w, "Profile", fmt.Sprintf("%s: %s, %s", p.Name, p.Chrome.State, count(p.Tabs.Owned+p.Tabs.Yours, "tab")))
	}
	if s.Paused {
		row(w, "Paused", "every session, until `tabwarden resume`")
	}
	for _, session := range s.Sessions {
		line := fmt.Sprintf("%s: %s, %s", session.Name, count(session.Tabs, "tab"), count(session.Clients, "client"))
		if session.Private > 0 {
			line += ", " + count(session.Private, "private tab")
		}
		if session.Profile != "" {
			line += ", in profile " + session.Profile
		}
		if session.Paused {
			line += ", paused"
		}
		row(w, "Session", line)
	}
	for _, ask := range s.Asks {
		row(w, "Asking", ask.Session+": "+ask.Message)
		if ask.Write != nil {
			for _, field := range ask.Write.Fields {
				row(w, "", "  "+field.Name+" = "+field.Value)
			}
			row(w, "", fmt.Sprintf("Answer with `tabwarden done --ask %d`, or add --no.", ask.ID))
		}
	}
	for _, yes := range s.Grants {
		row(w, "Allowed", yes.Session+" may "+yes.May())
	}
	row(w, "Gate 0", fmt.Sprintf("%s; today %d passed and %d failed", describeVerdict(s.Gate0.Last), s.Gate0.Passes, s.Gate0.Failures))
	for _, incident := range s.Gate0.Incidents {
		row(w, "", incident)
	}
	printProblems(w, s.Problems)
}

func describeVerdict(v *model.LastVerdict) string {
	if v == nil {
		return "never run"
	}
	switch age := time.Since(v.Time).Round(time.Second); {
	case !v.Pass:
		return fmt.Sprintf("failed %s ago (%s)", age, v.Reason)
	case v.JobFailed:
		return fmt.Sprintf("a job failed %s ago", age)
	case v.Current:
		return fmt.Sprintf("passed %s ago", age)
	default:
		return fmt.Sprintf("out of date (last pass %s ago)", age)
	}
}

func printProblems(w io.Writer, problems []health.Problem) {
	for _, p := range problems {
		row(w, "Problem", p.Code+": "+p.Message)
		row(w, "", p.Fix)
	}
}

func (c *cli) doctor() *cobra.Command {
	return c.withJSON(c.command("doctor", "Make every check, and change nothing\n\nIt works with the agent down. Exits 0 only if there is no problem.",
		"tabwarden doctor", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			result, err := c.examine(ctx)
			if err != nil {
				return err
			}
			return c.reportHealth(result, append(c.advice(ctx, result.Problems), c.setupAdvice()...))
		}))
}

func (c *cli) examine(ctx context.Context) (api.Health, error) {
	action := api.Examine{Profile: c.profile}
	_, asking := c.askStatus(ctx)
	if asking == nil {
		return api.Do(ctx, c, action)
	}
	result, err := api.Do(ctx, agent.StandIn(c.home), action)
	result.Problems = c.explainSilence(asking, result.Problems)
	return result, err
}

func (c *cli) advice(ctx context.Context, problems []health.Problem) []string {
	var status model.Status
	if !slices.Contains(problems, resources.WhySilent(c.home)) {
		status, _ = c.askStatus(ctx)
	}
	settings, _ := c.home.ConfigOf(c.profile) // A mistake in it is among the problems.
	return slices.Concat(settings.Notes, browser.Advice(settings, status.In(c.profile).Chrome), launchd.AdviceFor(ctx, settings.Agent.KeepAwake))
}

func (c *cli) repair() *cobra.Command {
	return c.withJSON(c.command("repair [CODE]", "Repair every problem, or the one with this code\n\nExits 0 only if no problem remains.",
		"tabwarden repair\ntabwarden repair extension_missing", cobra.MaximumNArgs(1),
		func(ctx context.Context, args []string) error {
			code := strings.Join(args, "")
			if code != "" && !slices.Contains(health.Codes(), code) {
				return misusef("no problem has the code %q: `tabwarden doctor` lists the present ones", code)
			}
			if isDown(c.askStatus(ctx)) && c.service().Installed() {
				if err := c.service().Start(ctx); err != nil {
					say("tabwarden: %v", err)
				}
			}
			result, err := api.Do(ctx, c.anyway(ctx), api.Repair{Problem: code})
			if err != nil {
				return err
			}
			return c.reportHealth(result, nil)
		}))
}

func (c *cli) reportHealth(result api.Health, advice []string) error {
	healthy := len(result.Problems) == 0
	return answer(healthy, c.report(map[string]any{
		"ok": healthy, "problems": append([]health.Problem{}, result.Problems...),
		"repaired": append([]string{}, result.Done...), "advice": append([]string{}, advice...),
	}, func(w io.Writer) {
		for _, done := range result.Done {
			row(w, "Repaired", done)
		}
		printProblems(w, result.Problems)
		for _, line := range advice {
			row(w, "Advice", line)
		}
		if healthy {
			row(w, "No problems.")
		}
	}))
}
