package desktop

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const ms = time.Millisecond

var (
	terminal  = Focus{PID: 7, Window: 70}
	editor    = Focus{Window: 80}
	chrome    = Focus{PID: 9, Window: 90}
	incognito = Focus{PID: 9, Window: 91}
	popup     = Focus{PID: 9, Window: 92}
)

type fake struct {
	mu                 sync.Mutex
	current            Focus
	held               bool
	deaf               bool
	lastKey, lastClick time.Time
	given              []Focus
}

func (f *fake) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) focus() (focus Focus, _ error) {
	f.with(func() { focus = f.current })
	return focus, nil
}

func (f *fake) give(to Focus) error {
	f.with(func() {
		if f.given = append(f.given, to); !f.deaf {
			f.current = to
		}
	})
	return nil
}

func (f *fake) sinceKey() (since time.Duration) {
	f.with(func() { since = time.Since(f.lastKey) })
	return since
}

func (f *fake) sinceClick() time.Duration    { return time.Since(f.lastClick) }
func (f *fake) idle() (time.Duration, error) { return 0, nil }
func (f *fake) connected() bool              { return true }

func (f *fake) steering() (held bool) {
	f.with(func() { held = f.held })
	return held
}

func (f *fake) close() {}

func TestGuard(t *testing.T) {
	type step = any // a Focus that gets the keyboard, a time that passes, or one of these
	const expect, press, letGo, deaf = "expect", "press", "let go", "deaf"
	for name, c := range map[string]struct {
		from  Focus
		steps []step
		want  []Focus
	}{
		"a theft":                         {terminal, []step{expect, 50 * ms, chrome}, []Focus{terminal}},
		"a theft that is reported late":   {terminal, []step{chrome, 90 * ms, expect}, []Focus{terminal}},
		"by way of nothing":               {terminal, []step{expect, Focus{}, 10 * ms, chrome}, []Focus{terminal}},
		"from a window with no pid":       {editor, []step{expect, chrome}, []Focus{editor}},
		"from another window of Chrome's": {incognito, []step{expect, chrome}, []Focus{incognito}},
		"twice":                           {terminal, []step{expect, chrome, 20 * ms, popup}, []Focus{terminal, terminal}},
		"after the person has moved on":   {terminal, []step{expect, editor, 20 * ms, chrome}, []Focus{editor}},
		"after a return to Chrome":        {terminal, []step{chrome, time.Second, expect, popup}, []Focus{chrome}},
		"a deaf window manager":           {terminal, []step{deaf, expect, chrome, 20 * ms, popup}, []Focus{terminal, terminal, terminal}},
		"no theft was expected":           {terminal, []step{chrome}, nil},
		"the person came earlier":         {terminal, []step{chrome, 150 * ms, expect}, nil},
		"the person comes later":          {terminal, []step{expect, 2 * time.Second, chrome}, nil},
		"the person clicks on Chrome":     {terminal, []step{expect, press, 50 * ms, letGo, 50 * ms, chrome}, nil},
		"the person goes to another app":  {chrome, []step{expect, terminal}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := &fake{current: c.from}
				guard := (&Desktop{f}).Guard(t.Context(), chrome.PID)
				for _, s := range append(c.steps, 5*time.Second) {
					switch s := s.(type) {
					case Focus:
						f.with(func() { f.current = s })
					case time.Duration:
						time.Sleep(s)
					case string:
						f.with(func() { f.held, f.deaf = s == press, f.deaf || s == deaf })
						if s == expect {
							guard.Expect()
						}
					}
					synctest.Wait()
				}
				f.with(func() {
					if !slices.Equal(f.given, c.want) {
						t.Errorf("the keyboard was given to %v, want %v", f.given, c.want)
					}
				})
			})
		})
	}
}

func TestGuardStartUndoesEveryTheftButNotThePersonsChoice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{current: terminal}
		(&Desktop{f}).GuardStart(t.Context(), chrome.PID)
		after := func(span time.Duration, change func()) Focus {
			f.with(change)
			time.Sleep(span)
			focus, _ := f.focus()
			return focus
		}
		for theft := range 2 * maxGives {
			after(150*ms, func() { f.current, f.deaf = chrome, true }) // A busy machine may lose the first try.
			if got := after(time.Second, func() { f.deaf = false }); got != terminal {
				t.Fatalf("after theft %d, %v has the keyboard", theft, got)
			}
		}
		if got := after(time.Second, func() { f.current, f.held = chrome, true }); got != chrome {
			t.Errorf("after a click on Chrome, %v has the keyboard", got)
		}
	})
}

func TestAwaitGap(t *testing.T) {
	for name, c := range map[string]struct{ last, next, want time.Duration }{
		"nobody types":        {time.Hour, time.Hour, 0},
		"they stop":           {100 * ms, time.Hour, 200 * ms},
		"they type on":        {100 * ms, 50*ms - ms/2, 50 * ms},
		"a key has just come": {0, 49 * ms, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				f := &fake{lastKey: start.Add(-c.last)}
				defer time.AfterFunc(c.next, func() { f.with(func() { f.lastKey = time.Now() }) }).Stop()
				(&Desktop{f}).AwaitGap(t.Context())
				if waited := time.Since(start); waited != c.want {
					t.Errorf("the gap came after %v, want %v", waited, c.want)
				}
			})
		})
	}
}

func TestAnUnsupportedDesktopHoldsNothingUp(t *testing.T) {
	var d *Desktop
	defer d.Close()
	d.Guard(t.Context(), 1).Expect()
	d.AwaitGap(t.Context())
	if _, err := d.Focus(); !errors.Is(err, ErrUnsupported) {
		t.Errorf("Focus: %v", err)
	}
}
