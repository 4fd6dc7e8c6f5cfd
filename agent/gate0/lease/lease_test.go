package lease

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/proof"
)

var claude = model.Group{Title: "Claude", Color: "yellow"}

// The tabs of a fakeChrome. The person's two are showing, and the first is in front.
const (
	mine = iota + 1
	work
	sibling
	mineElsewhere
	workElsewhere
)

type fakeChrome struct {
	facts    latest.Value[gate0.Facts]
	closed   []int
	gaveBack bool
	lag      time.Duration // of a glance
	typed    time.Time
}

func newChrome() *fakeChrome {
	c := &fakeChrome{}
	c.facts.Set(gate0.Facts{Focused: true, Strip: model.Strip{FocusedWindow: 1, Tabs: []model.Tab{
		{ID: mine, Window: 1, Active: true}, {ID: work, Window: 1, Group: claude}, {ID: sibling, Window: 1, Group: claude},
		{ID: mineElsewhere, Window: 2, Active: true}, {ID: workElsewhere, Window: 2, Group: claude},
	}}})
	return c
}

func (c *fakeChrome) change(edit func(*gate0.Facts)) {
	c.facts.Update(func(f *gate0.Facts) {
		f.Strip.Tabs = slices.Clone(f.Strip.Tabs)
		edit(f)
	})
}

func (c *fakeChrome) Glance(context.Context) gate0.Facts {
	defer time.Sleep(c.lag)
	return c.facts.Get()
}

func (c *fakeChrome) Tabs(context.Context) (gate0.Facts, error) { return c.facts.Get(), nil }
func (c *fakeChrome) Keyboard() func()                          { return func() { c.gaveBack = true } }

func (c *fakeChrome) Typing(within time.Duration) bool { return time.Since(c.typed) < within }

func (c *fakeChrome) Watch() func(context.Context) {
	_, changed := c.facts.Watch()
	return func(ctx context.Context) {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (c *fakeChrome) Open(context.Context, string, string) (model.Tab, error) {
	return model.Tab{ID: work, Group: claude}, nil
}

func (c *fakeChrome) Close(_ context.Context, tab model.Tab) error {
	c.closed = append(c.closed, tab.ID)
	return nil
}

func (c *fakeChrome) Select(_ context.Context, id int) error {
	c.change(func(f *gate0.Facts) {
		for i, tab := range f.Strip.Tabs {
			if tab.Window == f.Strip.Tabs[id-1].Window {
				f.Strip.Tabs[i].Active = tab.ID == id
			}
		}
	})
	return nil
}

func (c *fakeChrome) Show(ctx context.Context, id int) error {
	c.change(func(f *gate0.Facts) { f.Strip.FocusedWindow, f.Focused = f.Strip.Tabs[id-1].Window, true })
	return c.Select(ctx, id)
}

func (c *fakeChrome) show(id int) { _ = c.Show(context.Background(), id) }

// screen is the tab in front, and then the one that each window shows.
func (c *fakeChrome) screen() (ids []int) {
	strip := c.facts.Get().Strip
	front, _ := strip.Front()
	for _, tab := range strip.Tabs {
		if tab.Active {
			ids = append(ids, tab.ID)
		}
	}
	return append([]int{front.ID}, ids...)
}

// holding is a lease that has its turn, and has brought a tab forward.
func holding(t *testing.T, table *Table, chrome Chrome, within string, tab int) *Lease {
	t.Helper()
	l := table.Begin(chrome, within)
	t.Cleanup(func() { _ = l.End(context.Background(), false) })
	if err := errors.Join(l.TakeTurn(t.Context(), gate0.Turn{Wait: time.Second, Keep: time.Minute}), l.Activate(t.Context(), tab)); err != nil {
		t.Fatal(err)
	}
	return l
}

func isNoTurn(err error) bool {
	failure, ok := errors.AsType[*proof.Failure](err)
	return ok && failure.Reason == proof.NoTurn
}

func TestTurnsComeInOrderAndSkipThoseWhoLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			table Table
			order []int
			runs  sync.WaitGroup
		)
		first := holding(t, &table, newChrome(), "", work)
		for i, wait := range []time.Duration{time.Hour, time.Second, time.Hour, time.Hour, time.Hour} {
			l := table.Begin(nil, "")
			runs.Go(func() {
				if l.TakeTurn(t.Context(), gate0.Turn{Wait: wait, Keep: time.Minute}) == nil {
					order = append(order, i)
				}
				_ = l.End(t.Context(), true)
			})
			if synctest.Wait(); i == 3 {
				_ = l.End(t.Context(), true) // as when its run is killed
			}
		}
		time.Sleep(2 * time.Second)
		_ = first.End(t.Context(), true)
		if runs.Wait(); !slices.Equal(order, []int{0, 2, 4}) || len(table.leases) != 0 {
			t.Errorf("the order was %v, and %d leases are left", order, len(table.leases))
		}
	})
}

func TestFrozenRunLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, chrome := &Table{}, newChrome()
		frozen, next := holding(t, table, chrome, "", work), table.Begin(chrome, "")
		if err := next.Activate(t.Context(), sibling); !isNoTurn(err) {
			t.Errorf("activating with no turn: %v", err)
		}
		if err := next.TakeTurn(t.Context(), gate0.Turn{Wait: time.Minute, Keep: time.Minute}); !isNoTurn(err) {
			t.Errorf("within the limit: %v", err)
		}
		if err := errors.Join(next.TakeTurn(t.Context(), gate0.Turn{Wait: time.Minute, Keep: time.Minute}), next.Activate(t.Context(), sibling)); err != nil {
			t.Errorf("after the limit: %v", err)
		}
		if _, err := frozen.Watch(t.Context(), work, false); !isNoTurn(err) || !isNoTurn(frozen.Activate(t.Context(), work)) {
			t.Errorf("the frozen run goes on: %v", err)
		}
		_ = next.End(t.Context(), false)
	})
}

func TestUndo(t *testing.T) {
	inAnotherApp := func(c *fakeChrome) { c.change(func(f *gate0.Facts) { f.Focused = false }) }
	for name, c := range map[string]struct {
		before, during func(*fakeChrome)
		tab            int
		screen         []int
		gaveBack       bool
	}{
		"in one window":                {tab: work, screen: []int{mine, mine, mineElsewhere}},
		"in two":                       {tab: workElsewhere, screen: []int{mine, mine, mineElsewhere}},
		"the person chose a tab":       {tab: work, during: func(c *fakeChrome) { c.show(sibling) }, screen: []int{sibling, sibling, mineElsewhere}},
		"the person chose a window":    {tab: work, during: func(c *fakeChrome) { c.show(mineElsewhere) }, screen: []int{mineElsewhere, mine, mineElsewhere}},
		"the person went to an app":    {tab: workElsewhere, during: inAnotherApp, screen: []int{mineElsewhere, mine, mineElsewhere}},
		"the person came from an app":  {tab: work, before: inAnotherApp, screen: []int{mine, mine, mineElsewhere}, gaveBack: true},
		"and then chose a tab instead": {tab: work, before: inAnotherApp, during: func(c *fakeChrome) { c.show(mine) }, screen: []int{mine, mine, mineElsewhere}},
		"the person took the tab": {tab: work, screen: []int{work, work, mineElsewhere}, during: func(c *fakeChrome) {
			c.change(func(f *gate0.Facts) { f.Strip.Tabs[work-1].Group = model.Group{} })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			chrome := newChrome()
			if c.before != nil {
				c.before(chrome)
			}
			l := holding(t, &Table{}, chrome, "", c.tab)
			if c.during != nil {
				c.during(chrome)
			}
			if err := l.End(t.Context(), true); err != nil || !slices.Equal(chrome.screen(), c.screen) || chrome.gaveBack != c.gaveBack {
				t.Errorf("the screen is %v, the keyboard went back: %v, error: %v", chrome.screen(), chrome.gaveBack, err)
			}
		})
	}
}

func TestOnlyUndoClosesTheRunsTab(t *testing.T) {
	for _, undo := range []bool{true, false} {
		table, chrome := &Table{}, newChrome()
		l := table.Begin(chrome, "")
		_, err := l.Open(t.Context(), "default", "")
		used := table.Uses(work)
		if err := errors.Join(err, l.End(t.Context(), undo), l.End(t.Context(), true)); err != nil || !used || table.Uses(work) || (len(chrome.closed) == 1) != undo {
			t.Errorf("undo %v: closed %v, error: %v", undo, chrome.closed, err)
		}
	}
}

func TestWatch(t *testing.T) {
	type scene struct {
		*testing.T
		chrome *fakeChrome
		inner  func(tab int) *Lease
		look   func()
	}
	for name, c := range map[string]struct {
		play  func(scene)
		holds bool
		after time.Duration
	}{
		"nothing happens":     {func(scene) {}, true, beat},
		"the person's tab":    {func(s scene) { s.chrome.show(mine) }, false, 0},
		"the session's other": {func(s scene) { s.chrome.show(sibling) }, false, flicker},
		"no strip to be had":  {func(s scene) { s.chrome.facts.Set(gate0.Facts{}) }, false, 0},
		"a flicker": {func(s scene) {
			s.chrome.show(sibling)
			time.AfterFunc(flicker/2, func() { s.chrome.show(work) })
		}, true, flicker / 2},
		"a flicker that a slow glance saw": {func(s scene) {
			s.chrome.lag = 2 * flicker
			s.chrome.show(sibling)
			time.AfterFunc(flicker/2, func() { s.chrome.show(work) })
		}, true, 4 * flicker},
		"its popup's popup": {func(s scene) {
			s.chrome.change(func(f *gate0.Facts) { f.Openers = map[int]int{workElsewhere: sibling, sibling: work} })
			s.chrome.show(workElsewhere)
		}, true, 0},
		"a run within its turn": {func(s scene) { _ = s.inner(sibling).End(s.Context(), false) }, true, 0},
		"a tab that such a run has left": {func(s scene) {
			_ = s.inner(sibling).End(s.Context(), true)
			s.look()
			s.chrome.show(sibling)
		}, false, flicker},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				table, chrome := &Table{}, newChrome()
				l := holding(t, table, chrome, "", work)
				look := func() { _, _ = l.Watch(t.Context(), work, false) }
				look()
				start := time.Now()
				c.play(scene{t, chrome, func(tab int) *Lease { return holding(t, table, chrome, l.Name, tab) }, look})
				facts, err := l.Watch(t.Context(), work, true)
				front, _ := facts.Strip.Front()
				if holds := front.ID == work || facts.Lent; err != nil || holds != c.holds || time.Since(start) != c.after {
					t.Errorf("holds: %v, after %s, error: %v", holds, time.Since(start), err)
				}
			})
		})
	}
}

func TestWaitForThePersonHoldsUpNoOtherRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		chrome := newChrome()
		chrome.typed = time.Now()
		take := func(wait, pause time.Duration) (time.Duration, error) {
			l := table.Begin(chrome, "")
			err := l.TakeTurn(t.Context(), gate0.Turn{Wait: wait, Keep: time.Minute, Pause: pause})
			return time.Since(chrome.typed), errors.Join(err, l.End(t.Context(), true))
		}
		var runs sync.WaitGroup
		defer runs.Wait()
		for pause, wait := range map[time.Duration]time.Duration{gate0.WritingPause: time.Minute, gate0.TypingPause: 4 * time.Second, 0: time.Second} {
			runs.Go(func() {
				if waited, err := take(wait, pause); err != nil || waited != pause {
					t.Errorf("for a pause of %s, it waited %s: %v", pause, waited, err)
				}
			})
		}
		_, err := take(10*time.Second, gate0.WritingPause)
		if failure, _ := errors.AsType[*proof.Failure](err); failure == nil || failure.Reason != proof.PersonTyping {
			t.Errorf("got %v", err)
		}
	})
}
