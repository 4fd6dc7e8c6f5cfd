package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/config"
	"tabwarden/agent/control"
	"tabwarden/agent/gate0"
	"tabwarden/agent/internal/facts"
	"tabwarden/agent/latest"
	"tabwarden/agent/verdicts"
)

// currentFor is how long a verdict may be shown as the state of things.
const currentFor = time.Minute

// Gate0 runs Gate 0 against an agent, which may be down, and records the verdict in the home.
func Gate0(ctx context.Context, home config.Home, agent control.Agent, request gate0.Request) gate0.Verdict {
	settings, err := home.Config()
	request.Groups = settings.Gate0.Groups
	record := verdicts.At(home.Path(config.RecordFile))
	defer record.Close()
	verdict := gate0.Run(ctx, browser{agent, err}, record, request)
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 100*time.Millisecond)
	defer cancel()
	_, _ = agent.Do(brief, control.Action{Verb: control.Recorded}) // It reads the record by itself soon enough.
	return verdict
}

// browser is an agent as Gate 0 sees it.
type browser struct {
	agent     control.Agent
	configErr error
}

func (b browser) Look(ctx context.Context) (gate0.Facts, error) {
	if b.configErr != nil {
		return gate0.Facts{}, &gate0.Failure{Reason: gate0.BadConfig, Detail: b.configErr.Error()}
	}
	return b.agent.Look(ctx)
}

func (b browser) Activate(ctx context.Context, tab int) error {
	_, err := b.agent.Do(ctx, control.Action{Verb: control.Show, Tab: tab})
	return err
}

func (a *agent) gate0Actions() actions {
	return actions{
		control.RunGate0: withNoResult(func(ctx context.Context, _ control.Action) error {
			if verdict := Gate0(ctx, a.Home, a, gate0.Request{Phase: "menu"}); !verdict.Pass {
				return errors.New(verdict.String())
			}
			return nil
		}),
		control.Recorded: withNoResult(func(ctx context.Context, _ control.Action) error {
			a.readRecord(ctx)
			return nil
		}),
	}
}

// Look gathers Gate 0's facts.
func (a *agent) Look(ctx context.Context) (gate0.Facts, error) {
	// A run that is killed never says that it has ended.
	time.AfterFunc(time.Second, a.gate0.hint)
	if tabs := a.supervisor.Snapshot.Get().Tabs; tabs != nil {
		return facts.Gather(ctx, a.Home, tabs), nil
	}
	return facts.Gather(ctx, a.Home, nil), nil
}

// gate0State is the agent's reading of the record.
type gate0State struct {
	hints latest.Value[struct{}]

	mu     sync.Mutex
	tally  verdicts.Tally
	broken bool
}

func (g *gate0State) hint() { g.hints.Set(struct{}{}) }

func (g *gate0State) digest(status control.Status) control.Gate0 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return digest(g.tally, status, time.Now())
}

func digest(tally verdicts.Tally, status control.Status, now time.Time) control.Gate0 {
	d := control.Gate0{Passes: tally.Passes, Failures: tally.Failures}
	if last := tally.Last; last != nil {
		age := now.Sub(last.Time)
		current := age >= 0 && age < currentFor && (!last.Pass || status.Ready && last.Time.After(status.Chrome.Since))
		d.Last = &control.Verdict{Pass: last.Pass, Reason: string(last.Reason), Time: last.Time, Current: current}
	}
	return d
}

// followRecord keeps the last verdict and today's counts fresh, across midnight too.
func (a *agent) followRecord(ctx context.Context) {
	for {
		_, hinted := a.gate0.hints.Watch()
		wait := currentFor / 2
		if last := a.readRecord(ctx).Last; last != nil && time.Since(last.Time) < currentFor {
			wait = min(wait, time.Until(last.Time.Add(currentFor)))
		}
		select {
		case <-hinted:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func (a *agent) readRecord(ctx context.Context) verdicts.Tally {
	defer a.changed()
	a.gate0.mu.Lock()
	defer a.gate0.mu.Unlock()
	tally, err := tallyOf(context.WithoutCancel(ctx), a.Home)
	if broken := err != nil; broken != a.gate0.broken {
		slog.Info("checking the record of verdicts", "error", err)
		a.gate0.broken = broken
		go func() { _, _ = a.recordCheck.Examine(a.life) }()
	}
	a.gate0.tally = tally
	return tally
}

func tallyOf(ctx context.Context, home config.Home) (verdicts.Tally, error) {
	return verdicts.At(home.Path(config.RecordFile)).Today(ctx, time.Now())
}
