package agent

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/plain"
)

// Waking costs an idle agent more than any of these checks does.
const checkupEvery = 5 * time.Second

// watchHealth makes the checks that are not the supervisor's.
func (a *agent) watchHealth(ctx context.Context) {
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context){
		a.followJournal, a.serveUnattended, a.followDescriptors, a.followUpdates, a.logout.Serve,
		func(ctx context.Context) { a.disks.repeat(ctx, checkupEvery) },
		spread(a, a.disks.found.Follow), spread(a, a.descriptors.found.Follow), spread(a, a.gauges.Follow),
		spread(a, a.gateway.Mover.Refusal.Follow),
	} {
		loops.Go(func() { loop(ctx) })
	}
	loops.Wait()
}

// sleep says whether it has slept for all of the time.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}

// checkup is a patient whose problems only the person can fix.
type checkup struct {
	look  func() []health.Problem
	found latest.Value[[]health.Problem]
}

func (c *checkup) Problems() []health.Problem { return c.found.Get() }

func (c *checkup) Examine(context.Context) ([]health.Problem, error) {
	now := c.look()
	if !slices.Equal(now, c.found.Get()) {
		c.found.Set(now)
	}
	return now, nil
}

func (c *checkup) Repair(ctx context.Context, _ string) ([]string, error) {
	_, err := c.Examine(ctx)
	return nil, err
}

func (c *checkup) repeat(ctx context.Context, every time.Duration) {
	for awake := true; awake; awake = sleep(ctx, every) {
		_, _ = c.Examine(ctx)
	}
}

func descriptorProblems() []health.Problem {
	if resources.FewDescriptors() {
		return []health.Problem{health.OutOfDescriptors.With()}
	}
	return nil
}

// followDescriptors also says so in a file that it opens beforehand, since an agent that has no
// descriptor left cannot take a call. See WhySilent.
func (a *agent) followDescriptors(ctx context.Context) {
	path := a.Home.Path(config.DistressFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		slog.Warn("an agent that is out of descriptors will seem frozen", "error", err)
	}
	defer os.Remove(path)
	defer file.Close()
	for was := false; sleep(ctx, checkupEvery); {
		problems, _ := a.descriptors.Examine(ctx)
		if few := len(problems) > 0; few && !was {
			_, _ = file.WriteAt([]byte(health.OutOfDescriptors.Code), 0)
		} else if !few && was {
			_ = file.Truncate(0)
		}
		was = len(problems) > 0
	}
}

// WhySilent names the problem of an agent that has not answered in time.
func WhySilent(home config.Home) health.Problem {
	if code, _ := os.ReadFile(home.Path(config.DistressFile)); string(code) == health.OutOfDescriptors.Code {
		return health.OutOfDescriptors.With()
	}
	return health.AgentFrozen.With()
}

func floodProblems(strip model.Strip) (problems []health.Problem) {
	for _, tab := range strip.Tabs {
		if tab.Flooding {
			problems = append(problems, health.PageFlooding.With(tab.ID, whoseAndWhere(tab)))
		}
	}
	return problems
}

// whoseAndWhere says nothing of a tab of the person's, since problems reach chats and webhooks.
func whoseAndWhere(tab model.Tab) string {
	if tab.Session() == "" {
		return "one of yours"
	}
	if address, err := url.Parse(tab.URL); err == nil && address.Host != "" {
		return fmt.Sprintf("of session %q at %s", tab.Session(), plain.Line(address.Host, 100))
	}
	return fmt.Sprintf("of session %q", tab.Session())
}
