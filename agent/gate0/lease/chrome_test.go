package lease

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"tabwarden/agent/browser"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/facts"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

type prover struct {
	facts.Extension
	failure error
}

func (p prover) ProveProfile(context.Context, ...string) error { return p.failure }

func TestTheFactsAreFaultyWithoutTheProofOfTheProfile(t *testing.T) {
	for want, failure := range map[proof.Reason]error{
		"":                  nil,
		proof.WrongChrome:   fmt.Errorf("the extension is %w", browser.ErrWrongProfile),
		proof.ExtensionDown: errors.New("no target with that id"),
	} {
		found := gatherProven(t.Context(), facts.Profile{}, browser.Snapshot{}, prover{failure: failure}, func(context.Context, facts.Profile, browser.Snapshot, facts.Extension) gate0.Facts {
			return gate0.Facts{Strip: model.Strip{Tabs: []model.Tab{{ID: 1}}}}
		})
		if found.Fault != want {
			t.Errorf("got %+v, want %q", found, want)
		}
	}
}
