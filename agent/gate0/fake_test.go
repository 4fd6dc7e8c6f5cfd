package gate0

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

var (
	claude   = model.Group{Title: "Claude", Color: "yellow"}
	research = model.Group{Title: "Claude · research", Color: "yellow"}
)

// fakeBrowser is a tab strip that obeys Activate. Its hooks run first, and may fail the call.
type fakeBrowser struct {
	onLook     func(ctx context.Context) error
	onActivate func(ctx context.Context, id int) error

	mu        sync.Mutex
	facts     Facts
	activated []int
}

// browserWith numbers the tabs from 1 across the windows. The first tab of each window is active,
// and the first window has the focus.
func browserWith(windows ...[]model.Tab) *fakeBrowser {
	strip := model.Strip{FocusedWindow: 100}
	for w, tabs := range windows {
		for i, tab := range tabs {
			tab.ID, tab.Window, tab.Index, tab.Active = len(strip.Tabs)+1, 100+w, i, i == 0
			strip.Tabs = append(strip.Tabs, tab)
		}
	}
	return &fakeBrowser{facts: Facts{AnsweringPID: 7, LockPID: 7, MachineID: "here", PinnedMachineID: "here", Strip: strip}}
}

func (b *fakeBrowser) Look(ctx context.Context) (Facts, error) {
	if b.onLook != nil {
		if err := b.onLook(ctx); err != nil {
			return Facts{}, err
		}
	}
	return b.snapshot(), nil
}

func (b *fakeBrowser) snapshot() Facts {
	b.mu.Lock()
	defer b.mu.Unlock()
	facts := b.facts
	facts.Strip.Tabs = slices.Clone(facts.Strip.Tabs)
	return facts
}

func (b *fakeBrowser) Activate(ctx context.Context, id int) error {
	if b.onActivate != nil {
		if err := b.onActivate(ctx, id); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	strip := &b.facts.Strip
	chosen, ok := strip.Tab(id)
	if !ok {
		return errors.New("no such tab")
	}
	for i, tab := range strip.Tabs {
		if tab.Window == chosen.Window {
			strip.Tabs[i].Active = tab.ID == id
		}
	}
	strip.FocusedWindow = chosen.Window
	b.activated = append(b.activated, id)
	return nil
}

// ungroupOnActivation is a person who takes these tabs back just as they come forward.
func (b *fakeBrowser) ungroupOnActivation(ids ...int) {
	b.onActivate = func(_ context.Context, id int) error {
		if slices.Contains(ids, id) {
			b.facts.Strip.Tabs[id-1].Group = model.Group{}
		}
		return nil
	}
}

// screen is the focused window and then each window's active tab.
func (b *fakeBrowser) screen() []int {
	strip := b.snapshot().Strip
	screen := []int{strip.FocusedWindow}
	for _, tab := range strip.Tabs {
		if tab.Active {
			screen = append(screen, tab.ID)
		}
	}
	return screen
}

// fakeRecord refuses an ended context, as a database does.
type fakeRecord struct {
	onBegin, onFinish func() error
	rows              []proof.Verdict
}

func (r *fakeRecord) Begin(ctx context.Context, v proof.Verdict) (int64, error) {
	if err := admit(ctx, r.onBegin); err != nil {
		return 0, err
	}
	r.rows = append(r.rows, v)
	return int64(len(r.rows)), nil
}

func (r *fakeRecord) Finish(ctx context.Context, id int64, v proof.Verdict) error {
	if err := admit(ctx, r.onFinish); err != nil {
		return err
	}
	r.rows[id-1] = v
	return nil
}

func admit(ctx context.Context, hook func() error) error {
	if hook != nil {
		return hook()
	}
	return ctx.Err()
}

// expect makes a run, and requires that it comes out for the given reason and is recorded.
func expect(ctx context.Context, t *testing.T, want proof.Reason, browser Browser, req Request) proof.Verdict {
	t.Helper()
	record := &fakeRecord{}
	v := Run(ctx, browser, record, req)
	if v.Reason != want || v.Pass != (want == proof.OK) || v.Message == "" {
		t.Fatalf("got %q, want the reason %s", v, want)
	}
	same(t, "the record", record.rows, []proof.Verdict{v})
	return v
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
