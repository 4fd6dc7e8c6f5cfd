package gate0

import (
	"tabwarden/agent/api"
	"tabwarden/agent/model/proof"
)

// LeaseRoute is the stream that yields the name of a new lease, given a NewLease.
// The lease lasts as long as the stream, so a run that is killed gives up all that it had.
const LeaseRoute = "lease"

// NewLease names the turn that a lease is within, if any, and its profile.
type NewLease struct{ Within, Profile string }

// Step is the answer to a request of a lease's.
type Step struct {
	Tab     int            `json:"tab,omitempty"`
	Yes     bool           `json:"yes,omitempty"`
	Facts   Facts          `json:"facts,omitzero"`
	Failure *proof.Failure `json:"failure,omitempty"`
}

// Look gathers the facts, in the profile of Session if it names one.
type Look struct {
	api.Returns[Facts]
	Session string `json:"session,omitempty"`
}

// The requests behind the methods of a Lease. Each names the lease.
type (
	// LeaseOpen is Open.
	LeaseOpen struct {
		api.Returns[Step]
		Lease, Session, URL string
	}
	// LeaseLoad is Load.
	LeaseLoad struct {
		api.Returns[Step]
		Lease string
		Tab   int
	}
	// LeaseHasSignInForm is HasSignInForm.
	LeaseHasSignInForm struct {
		api.Returns[Step]
		Lease string
		Tab   int
	}
	// LeaseTakeTurn is TakeTurn.
	LeaseTakeTurn struct {
		api.Returns[Step]
		Lease string
		Turn  Turn
	}
	// LeaseActivate is Activate.
	LeaseActivate struct {
		api.Returns[Step]
		Lease string
		Tab   int
	}
	// LeaseWatch is Watch.
	LeaseWatch struct {
		api.Returns[Step]
		Lease   string
		Tab     int
		Patient bool
	}
	// LeaseEnd is End.
	LeaseEnd struct {
		api.Returns[Step]
		Lease string
		Undo  bool
	}
)
