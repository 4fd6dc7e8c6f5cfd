package agent

import (
	"context"
	"errors"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/facts"
	"tabwarden/agent/gate0/lease"
	"tabwarden/agent/home/config"
	"tabwarden/agent/record/verdicts"
)

// gate0State is what the agent keeps for Gate 0.
type gate0State struct {
	tally
	leases lease.Table
}

// Gate0 runs Gate 0 against an agent, which may be down, and records the verdict in the home.
func Gate0(ctx context.Context, home config.Home, agent api.Agent, request gate0.Request) gate0.Verdict {
	settings, err := home.Config()
	request.Groups = settings.Gate0.Groups
	if settings.Verdicts.Pictures {
		request.Camera = func(ctx context.Context, tab int) ([]byte, error) {
			result, err := agent.Do(ctx, api.Action{Verb: api.Snap, Tab: tab})
			return result.Picture, err
		}
	}
	record := verdicts.At(home.Path(config.RecordFile))
	defer record.Close()
	if client, remote := agent.(api.Client); remote && err == nil {
		lease := client.Lease(request.Within)
		defer lease.Close()
		return gate0.Run(ctx, lease, record, request)
	}
	return gate0.Run(ctx, unleased{agent, err}, record, request)
}

// unleased is an agent as Gate 0 sees it with no lease.
type unleased struct {
	agent     api.Agent
	configErr error
}

func (b unleased) Look(ctx context.Context) (gate0.Facts, error) {
	if b.configErr != nil {
		return gate0.Facts{}, &gate0.Failure{Reason: gate0.BadConfig, Detail: b.configErr.Error()}
	}
	return b.agent.Look(ctx)
}

func (b unleased) Activate(ctx context.Context, tab int) error {
	_, err := b.agent.Do(ctx, api.Action{Verb: api.Show, Tab: tab})
	return err
}

func (a *agent) gate0Actions() actions {
	return actions{
		api.RunGate0: withNoResult(func(ctx context.Context, _ api.Action) error {
			if verdict := Gate0(ctx, a.Home, a, gate0.Request{Phase: "menu"}); !verdict.Pass {
				return errors.New(verdict.String())
			}
			return nil
		}),
		api.Snap: func(ctx context.Context, action api.Action) (result api.Result, err error) {
			result.Picture, err = a.gateway.Screenshot(ctx, action.Tab, "jpeg")
			return result, err
		},
		api.TestAlerts: a.unattended.testAlerts,
		// Commands of earlier releases say this. The record's files have said it already.
		api.Recorded: withNoResult(func(context.Context, api.Action) error { return nil }),
	}
}

// Look gathers Gate 0's facts.
func (a *agent) Look(ctx context.Context) (gate0.Facts, error) {
	return a.look(ctx, facts.Gather), nil
}

func (a *agent) look(ctx context.Context, gather gatherer) gate0.Facts {
	var found gate0.Facts
	if tabs := a.supervisor.Snapshot.Get().Tabs; tabs == nil {
		found = gather(ctx, a.Home, nil)
	} else {
		found = gatherProven(ctx, a.Home, tabs, gather)
	}
	if a.life.Err() != nil { // That cut the calls short, and Chrome is not to blame.
		found.Fault, found.Detail = gate0.AgentUnreachable, "the agent is stopping: start it again with `tabwarden start`"
	}
	state := a.settings.Current.Get().State
	found.Edition, found.PausedAll, found.Paused = gate0.Edition, state.PausedAll, state.Paused
	sinceKey, err := desktop.Shared().SinceKey()
	found.Typing = err == nil && sinceKey < gate0.TypingPause
	return found
}

type gatherer func(context.Context, config.Home, facts.Extension) gate0.Facts

// A provable extension can have Chrome confirm which profile it runs in.
type provable interface {
	facts.Extension
	ProveProfile(ctx context.Context, targets ...string) error
}

// gatherProven's proof covers every tab of the strip, since the extension sees only its own profile's.
func gatherProven(ctx context.Context, home config.Home, tabs provable, gather gatherer) gate0.Facts {
	found := gather(ctx, home, tabs)
	if found.Fault != "" || len(found.Strip.Tabs) == 0 {
		return found
	}
	switch err := tabs.ProveProfile(ctx); {
	case errors.Is(err, browser.ErrWrongProfile):
		found.Fault, found.Detail = gate0.WrongChrome, err.Error()+": see `tabwarden doctor`"
	case err != nil:
		found.Fault, found.Detail = gate0.ExtensionDown, "the extension's profile could not be proved: "+err.Error()+"; see `tabwarden doctor`"
	}
	return found
}
