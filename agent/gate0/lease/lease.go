// Package lease shares the front among runs of Gate 0. It is the agent's side of gate0.Lease: it
// gives turns, tells a run that holds a tab of each change, and undoes what a run has done.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// endTimeout is how long undoing may take. A turn outlasts what was asked for by as much.
const endTimeout = 5 * time.Second

// Chrome is the shared browser.
type Chrome interface {
	// Glance gathers the facts, apart from the state of each page.
	Glance(ctx context.Context) gate0.Facts
	// Tabs is the part of Glance that the extension knows.
	Tabs(ctx context.Context) (gate0.Facts, error)
	// Watch returns a function that waits until the facts may have changed since Watch was called.
	Watch() (await func(context.Context))
	Open(ctx context.Context, session, url string) (model.Tab, error)
	// Show selects a tab and focuses its window.
	Show(ctx context.Context, tab int) error
	Select(ctx context.Context, tab int) error
	// Close spares a tab that has changed hands.
	Close(ctx context.Context, tab model.Tab) error
	// Typing says whether the person is typing, or has typed in a tab or an app of their own within a span.
	Typing(within time.Duration) bool
	// Keyboard returns a function that gives the keyboard back to whatever has it now.
	Keyboard() (giveBack func())
}

// Table has every lease. Its zero value is ready.
type Table struct {
	turns queue

	mu     sync.Mutex // also guards what each lease remembers
	leases map[string]*Lease
}

// Lease is one run's claim on the browser.
type Lease struct {
	Name string

	table  *Table
	chrome Chrome
	outer  *Lease // whose turn this one's is within, or nil
	turns  queue  // within this one's
	life   context.Context
	cancel func()
	acting sync.Mutex // held while it changes the strip, so that its end comes after

	turn    context.Context // nil until it has had one
	endTurn func()
	opened  model.Tab
	held    int
	front   front
	await   func(context.Context) // for a change since the last Watch
	known   model.Strip           // at the last Watch
}

// Begin makes a lease, which the caller must end. If within names a lease that has its turn, this
// one takes its own within that.
func (t *Table) Begin(chrome Chrome, within string) *Lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := &Lease{Name: rand.Text(), table: t, chrome: chrome}
	l.life, l.cancel = context.WithCancel(context.Background())
	if outer := t.leases[within]; outer != nil && outer.hasTurn() {
		l.outer = outer
	}
	if t.leases == nil {
		t.leases = map[string]*Lease{}
	}
	t.leases[l.Name] = l
	return l
}

// Find returns the lease with a name.
func (t *Table) Find(name string) (*Lease, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.leases[name]; l != nil {
		return l, nil
	}
	return nil, errEnded
}

var errEnded = errors.New("the agent has restarted since the run began")

// Uses says whether a run has opened a tab or holds it.
func (t *Table) Uses(tab int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.leases {
		if l.opened.ID == tab || l.held == tab {
			return true
		}
	}
	return false
}

func (l *Lease) locked(do func()) {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	do()
}

func (l *Lease) hasTurn() bool { return l.turn != nil && l.turn.Err() == nil }

// act makes a change, and sees it through even if the run dies meanwhile, so that it can be undone.
func (l *Lease) act(ctx context.Context, change func(context.Context) error) error {
	l.acting.Lock()
	defer l.acting.Unlock()
	if l.life.Err() != nil {
		return errEnded
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*endTimeout)
	defer cancel()
	return change(ctx)
}

// Open opens the run's tab.
func (l *Lease) Open(ctx context.Context, session, url string) (id int, err error) {
	err = l.act(ctx, func(ctx context.Context) error {
		tab, err := l.chrome.Open(ctx, session, url)
		if err != nil {
			return &proof.Failure{Reason: proof.OpenFailed, Detail: err.Error()}
		}
		l.locked(func() { l.opened, id = tab, tab.ID })
		return nil
	})
	return id, err
}

// TakeTurn waits for a turn, which lapses after its time even if the run is frozen.
func (l *Lease) TakeTurn(ctx context.Context, asked gate0.Turn) error {
	turns, within := &l.table.turns, context.Background()
	if l.outer != nil {
		l.locked(func() { turns, within = &l.outer.turns, l.outer.turn })
	}
	ctx, cancel := context.WithTimeout(ctx, asked.Wait)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	leave, err := l.awaitTurn(ctx, turns, asked)
	if err != nil {
		return err
	}
	turn, endTurn := context.WithTimeout(within, asked.Keep+endTimeout)
	context.AfterFunc(turn, leave)
	l.locked(func() {
		if l.life.Err() != nil || l.turn != nil {
			endTurn()
			return
		}
		l.turn, l.endTurn = turn, endTurn
	})
	return nil
}

// awaitTurn waits for the person outside the queue, where it holds up no run that need not wait for them.
func (l *Lease) awaitTurn(ctx context.Context, turns *queue, asked gate0.Turn) (leave func(), err error) {
	typing := func() bool { return asked.Pause > 0 && l.chrome.Typing(asked.Pause) }
	for {
		for poll := time.Tick(100 * time.Millisecond); typing(); {
			select {
			case <-poll:
			case <-ctx.Done():
				return nil, &proof.Failure{Reason: proof.PersonTyping}
			}
		}
		leave, ahead := turns.take(ctx)
		if leave == nil {
			return nil, &proof.Failure{Reason: proof.NoTurn, Detail: fmt.Sprintf(
				"other gates kept the front for %s (%d still ahead): raise --max-wait, or use --background", asked.Wait.Round(100*time.Millisecond), ahead)}
		}
		if !typing() {
			return leave, nil
		}
		leave()
	}
}

var errLapsed = &proof.Failure{Reason: proof.NoTurn, Detail: "the run's turn at the front is over"}

// End gives up the turn. With undo, it puts the front back first, and then closes the run's tab.
// Only the first call does anything.
func (l *Lease) End(ctx context.Context, undo bool) (err error) {
	l.acting.Lock()
	defer l.acting.Unlock()
	if l.life.Err() != nil {
		return nil
	}
	l.cancel()
	defer l.locked(func() { delete(l.table.leases, l.Name) })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
	defer cancel()
	if undo {
		err = l.putBack(ctx)
	}
	l.locked(func() {
		if l.endTurn != nil {
			l.endTurn()
		}
	})
	if undo && l.opened.ID != 0 {
		err = errors.Join(err, l.chrome.Close(ctx, l.opened))
	}
	if err != nil {
		slog.Warn("cannot undo a run of Gate 0", "error", err)
	}
	return err
}
