package api

import (
	"context"
	"errors"
	"time"
)

// ErrDeclined is the outcome of an Ask that the person has answered with no.
var ErrDeclined = errors.New("the person said no")

// The requests about what awaits the person.
type (
	// Ask asks for the person's help, about Tab or the private tab Target if one is set, and returns once they have given it.
	Ask struct {
		Returns[Nothing]
		Session string `json:"session"`
		Tab     int    `json:"tab,omitempty"`
		Target  string `json:"target,omitempty"`
		Message string `json:"message"`
		// Since is set when an ask is raised again, to when it was first raised.
		Since time.Time `json:"since,omitzero"`
	}
	// Done answers the asks that match each field that is set.
	Done struct {
		Returns[Notes]
		Ask     int    `json:"ask,omitempty"`
		Session string `json:"session,omitempty"`
		Site    string `json:"site,omitempty"`
		No      bool   `json:"no,omitempty"`
	}
)

// Await raises the ask, and again whenever the agent has restarted, until it is answered or ctx ends.
// If the agent is down to begin with, it fails at once.
func (r Ask) Await(ctx context.Context, agent Agent) error {
	if _, err := agent.Status(ctx); err != nil {
		return err
	}
	for began := time.Now(); ; r.Since = began {
		if err := Send(ctx, agent, r); !errors.Is(err, ErrUnreachable) {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
