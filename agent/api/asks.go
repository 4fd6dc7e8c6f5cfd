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
		// Since is when it was first raised. With it, the ask stands even if its tab has gone.
		Since time.Time `json:"since,omitzero"`
	}
	// LastUsed is the tab that a session last worked in, or 0.
	LastUsed struct {
		Returns[int]
		Session string `json:"session"`
	}
	// Done answers the asks that match each field that is set.
	Done struct {
		Returns[Notes]
		Ask     int    `json:"ask,omitempty"`
		Session string `json:"session,omitempty"`
		Site    string `json:"site,omitempty"`
		No      bool   `json:"no,omitempty"`
		// A yes to a write may be for those like it too, or for its path from now on.
		Like   bool `json:"like,omitempty"`
		Always bool `json:"always,omitempty"`
	}
)

// Await raises the ask, and again whenever the agent has restarted, until it is answered or ctx ends.
// If the agent is down to begin with, it fails at once. With lastUsed, it is about the tab that its
// session last worked in.
func (r Ask) Await(ctx context.Context, agent Caller, lastUsed bool) error {
	began := time.Now()
	tab, err := Do(ctx, agent, LastUsed{Session: r.Session})
	if err != nil {
		return err
	}
	if lastUsed {
		r.Tab, r.Since = tab, began
	}
	for ; ; r.Since = began {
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
