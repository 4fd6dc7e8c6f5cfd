package gate0

import (
	"context"
	"time"

	"tabwarden/agent/model/proof"
)

// Browser is the live side of a run. A call that outlasts its context is abandoned, so the next
// call may overlap it.
type Browser interface {
	// Look establishes the facts afresh. An error means that the agent is unreachable, unless it
	// is a *Failure.
	Look(ctx context.Context) (Facts, error)
	// Activate makes a tab its window's active tab, focuses that window, and returns once Chrome
	// shows it.
	Activate(ctx context.Context, tabID int) error
}

// Lease is a Browser that is shared with other runs. It remembers what this run has changed, and
// undoes that if the run dies. Its Activate works only during the run's turn.
type Lease interface {
	Browser
	// Open opens a background tab in a session's group.
	Open(ctx context.Context, session, url string) (tabID int, err error)
	// Load loads a tab that Chrome has unloaded, without showing it.
	Load(ctx context.Context, tabID int) error
	// TakeTurn waits for at most wait, behind the runs that asked earlier. The turn lasts until End,
	// or for about as long as keep. Runs that are given its name take their turns within it.
	TakeTurn(ctx context.Context, wait, keep time.Duration) (name string, err error)
	// Watch is Look, less the pages, for a run that holds a tab. If patient, it first waits a moment for a change.
	Watch(ctx context.Context, tabID int, patient bool) (Facts, error)
	// End gives up the turn. With undo, it first puts the front back, unless the person has moved
	// on, and closes the tab that Open made, unless they have taken it.
	End(ctx context.Context, undo bool) error
}

// Record keeps verdicts.
type Record interface {
	// Begin keeps the verdict that stands if the run is killed. The deadline of ctx is the run's.
	Begin(ctx context.Context, v proof.Verdict) (id int64, err error)
	// Finish replaces it with the real one.
	Finish(ctx context.Context, id int64, v proof.Verdict) error
}

// A lastingRecord can be told that a run goes on past the deadline that it began with.
type lastingRecord interface {
	// Extend replaces the verdict that stands if the run is killed.
	Extend(ctx context.Context, id int64, v proof.Verdict, until time.Time) error
}
