package agent

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/facts"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/record/verdicts"
)

type prover struct {
	facts.Extension
	proof error
}

func (p prover) ProveProfile(context.Context, ...string) error { return p.proof }

// A proofOnly is an agent for which all is well, unless the proof of the profile says otherwise.
type proofOnly struct {
	api.Agent
	proof error
}

func (p proofOnly) Look(ctx context.Context) (gate0.Facts, error) {
	return gatherProven(ctx, "", prover{proof: p.proof}, func(context.Context, config.Home, facts.Extension) gate0.Facts {
		tab := model.Tab{ID: 1, Window: 1, Active: true, Group: model.Group{Title: model.Title("one"), Color: "yellow"}}
		return gate0.Facts{AnsweringPID: 7, LockPID: 7, MachineID: "here", PinnedMachineID: "here", Strip: model.Strip{FocusedWindow: 1, Tabs: []model.Tab{tab}}}
	}), nil
}

func TestGate0FailsWithoutTheProofOfTheProfile(t *testing.T) {
	for want, proof := range map[gate0.Reason]error{
		gate0.OK:            nil,
		gate0.WrongChrome:   fmt.Errorf("the extension is %w", browser.ErrWrongProfile),
		gate0.ExtensionDown: errors.New("no target with that id"),
	} {
		for _, request := range []gate0.Request{{}, {Background: true}, {Tab: 1}} {
			home := config.Home(t.TempDir())
			verdict := Gate0(t.Context(), home, proofOnly{proof: proof}, request)
			recorded, err := verdicts.At(home.Path(config.RecordFile)).Totals(t.Context())
			if verdict.Reason != want || verdict.Pass != (proof == nil) || err != nil || recorded[want] != 1 {
				t.Errorf("%+v: got %q, and the record has %v, %v; want %s", request, verdict, recorded, err, want)
			}
		}
	}
}
