package gate0

import (
	"context"
	"time"

	"tabwarden/agent/model/proof"
)

// Lease is one run's use of a Chrome that it shares with other runs. It remembers what the run has
// changed, and undoes that if the run dies. A call that outlasts its context is abandoned, so the
// next call may overlap it.
type Lease interface {
	// Look establishes the facts afresh. An error means that the agent is unreachable, unless it
	// is a *Failure.
	Look(ctx context.Context) (Facts, error)
	// Open opens a background tab in a session's group.
	Open(ctx context.Context, session, url string) (tabID int, err error)
	// Load loads a tab that Chrome has unloaded, without showing it.
	Load(ctx context.Context, tabID int) error
	// HasSignInForm says whether a tab's page asks for a password, a user's name or a one-time code.
	HasSignInForm(ctx context.Context, tabID int) (bool, error)
	// TakeTurn waits behind the runs that asked earlier. Runs that are given the turn's name take
	// theirs within it.
	TakeTurn(ctx context.Context, turn Turn) (name string, err error)
	// Activate makes a tab its window's active tab, and focuses that window. It needs the turn.
	Activate(ctx context.Context, tabID int) error
	// Watch is Look, less the pages, for a run that holds a tab. If patient, it first waits a moment for a change.
	Watch(ctx context.Context, tabID int, patient bool) (Facts, error)
	// End gives up the turn. With undo, it first puts the front back, unless the person has moved
	// on, and closes the tab that Open made, unless they have taken it.
	End(ctx context.Context, undo bool) error
}

// Turn is what a run asks of its turn at the front.
type Turn struct {
	Wait  time.Duration // at most, until it begins
	Keep  time.Duration // at most, once it has
	Pause time.Duration // in the person's typing, before it may begin; 0 for none
}

// Record keeps verdicts.
type Record interface {
	// Begin keeps the verdict that stands if the run is killed. The deadline of ctx is the run's.
	Begin(ctx context.Context, v proof.Verdict) (id int64, err error)
	// Extend replaces it, for a run that goes on past that deadline.
	Extend(ctx context.Context, id int64, v proof.Verdict, until time.Time) error
	// Finish replaces it with the real one.
	Finish(ctx context.Context, id int64, v proof.Verdict) error
	AddPicture(ctx context.Context, id int64, jpeg []byte) error
}
