package lease

import (
	"context"
	"errors"
	"maps"
	"time"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
)

const (
	// beat is how often a hold is proved afresh when nothing has been heard of.
	beat = 500 * time.Millisecond
	// flicker is how long a session's popup may have the front before the extension gives it back.
	flicker = 100 * time.Millisecond
)

// front is what a lease, and those within its turn, have done to the screen.
type front struct {
	before   model.Strip
	giveBack func()            // the keyboard, if it was elsewhere
	shown    map[int]model.Tab // by window, the last tab that was shown there; nil until one is
	latest   []model.Tab       // the last of them all, and then the one before it until the change has been seen
}

// Activate brings a tab to the front.
func (l *Lease) Activate(ctx context.Context, id int) error {
	return l.act(ctx, func(ctx context.Context) error {
		facts, err := l.chrome.Tabs(ctx)
		tab, open := facts.Strip.Tab(id)
		switch {
		case err != nil:
			return err
		case !open:
			return errors.New("the tab has closed")
		}
		return l.bring(ctx, facts, tab, l.chrome.Show)
	})
}

// bring changes what a window shows, as this lease's doing and that of those that it is within.
func (l *Lease) bring(ctx context.Context, facts gate0.Facts, tab model.Tab, change func(context.Context, int) error) error {
	var allowed bool
	l.locked(func() { allowed = l.hasTurn() })
	if !allowed {
		return errLapsed
	}
	giveBack := func() {}
	if !facts.Focused {
		giveBack = l.chrome.Keyboard()
	}
	l.eachFront(func(f *front) {
		if f.shown == nil {
			*f = front{before: facts.Strip, giveBack: giveBack, shown: map[int]model.Tab{}}
		}
		f.shown[tab.Window], f.latest = tab, []model.Tab{tab, newest(f.latest)}
	})
	return change(ctx, tab.ID)
}

func newest(tabs []model.Tab) (tab model.Tab) {
	if len(tabs) > 0 {
		tab = tabs[0]
	}
	return tab
}

func (l *Lease) eachFront(edit func(*front)) {
	l.locked(func() {
		for lease := l; lease != nil; lease = lease.outer {
			edit(&lease.front)
		}
	})
}

// leadsTo says whether a tab is the one that was shown, with the same owner, or a popup of it.
func leadsTo(facts gate0.Facts, shown, tab model.Tab) bool {
	if tab.ID == shown.ID {
		return tab.Session() == shown.Session()
	}
	// An opener is older than its popup, so this ends.
	for id := facts.Openers[tab.ID]; id != 0; id = facts.Openers[id] {
		if id == shown.ID {
			return true
		}
	}
	return false
}

// putBack restores each window that still shows what the lease put there. If that is in front and
// has the keyboard, the keyboard goes back too.
func (l *Lease) putBack(ctx context.Context) (err error) {
	var f front
	l.locked(func() {
		if l.hasTurn() { // Otherwise the front is another's by now.
			f = l.front
			f.shown = maps.Clone(f.shown)
		}
	})
	if f.shown == nil {
		return nil
	}
	facts, err := l.chrome.Tabs(ctx)
	if err != nil {
		return err
	}
	now := facts.Strip
	for _, was := range f.before.Tabs {
		tab, open := now.Tab(was.ID)
		showing, _ := model.Strip{Tabs: now.Tabs, FocusedWindow: was.Window}.Front()
		if shown, touched := f.shown[was.Window]; touched && was.Active && open && tab.Window == was.Window && !tab.Active && leadsTo(facts, shown, showing) {
			err = errors.Join(err, l.bring(ctx, facts, tab, l.chrome.Select))
		}
	}
	inFront, _ := now.Front()
	if !facts.Focused || !leadsTo(facts, newest(f.latest), inFront) {
		return err
	}
	was, _ := f.before.Front()
	if tab, open := now.Tab(was.ID); open && tab.Window != inFront.Window {
		err = errors.Join(err, l.bring(ctx, facts, tab, l.chrome.Show))
	}
	f.giveBack()
	return err
}

// Watch returns the facts for a run that holds a tab. If patient, it first waits for a change.
func (l *Lease) Watch(ctx context.Context, held int, patient bool) (gate0.Facts, error) {
	var (
		await func(context.Context)
		known model.Strip
	)
	l.locked(func() { l.held, await, known = held, l.await, l.known })
	if patient && await != nil {
		rest(ctx, beat, await)
	}
	for giveUp := time.Now().Add(flicker); ; {
		last := !time.Now().Before(giveUp) // A slow glance may have seen the flicker's first instant.
		await = l.chrome.Watch()
		facts := l.chrome.Glance(ctx)
		var hadTurn, hasTurn bool
		inFront, _ := facts.Strip.Front()
		l.locked(func() {
			l.await, l.known, hadTurn, hasTurn = await, facts.Strip, l.turn != nil, l.hasTurn()
			facts.Lent = l.front.lent(facts, model.Tab{ID: held}, inFront) && inFront.ID != held
		})
		was, old := known.Tab(inFront.ID)
		switch byPerson := old && was.Session() == ""; {
		case facts.Fault != "" || inFront.ID == 0:
			return facts, nil
		case hadTurn && !hasTurn:
			return facts, errLapsed
		case !hadTurn, inFront.ID == held, facts.Lent, byPerson, last:
			return facts, nil
		}
		rest(ctx, time.Until(giveUp), await)
	}
}

// lent says whether the tab in front is there by the doing of the run that holds another.
func (f *front) lent(facts gate0.Facts, held, inFront model.Tab) bool {
	for i, shown := range f.latest {
		if shown.ID != 0 && leadsTo(facts, shown, inFront) {
			f.latest = f.latest[:i+1] // Once the change has been seen, the tab before it has no claim.
			return true
		}
	}
	return leadsTo(facts, held, inFront)
}

func rest(ctx context.Context, most time.Duration, await func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	await(ctx)
}
