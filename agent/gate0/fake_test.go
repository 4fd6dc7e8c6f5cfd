package gate0

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

var (
	claude   = model.Group{Title: "Claude", Color: "yellow"}
	research = model.Group{Title: "Claude · research", Color: "yellow"}
)

// fakeBrowser is a tab strip that obeys Activate, and whose new tabs are pending. Its hooks run first, and may fail the call.
type fakeBrowser struct {
	onLook     func(ctx context.Context) error
	onActivate func(ctx context.Context, id int) error
	turnAfter  time.Duration
	signInForm bool
	endErr     error

	mu        sync.Mutex
	facts     Facts
	activated []int
	calls     []string
	turn      Turn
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

func leaseWith(tabs ...model.Tab) *fakeBrowser { return browserWith(tabs) }

func (b *fakeBrowser) change(edit func(*Facts)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit(&b.facts)
}

// after makes a change a little later.
func (b *fakeBrowser) after(delay time.Duration, edit func(*Facts)) {
	time.AfterFunc(delay, func() { b.change(edit) })
}

func (b *fakeBrowser) called(name string) { b.change(func(*Facts) { b.calls = append(b.calls, name) }) }

func page(id int, state Page) func(*Facts) {
	return func(f *Facts) { f.Pages = map[int]Page{id: state} }
}

func (b *fakeBrowser) Open(_ context.Context, session, url string) (id int, _ error) {
	b.called("open")
	b.change(func(f *Facts) {
		id = len(f.Strip.Tabs) + 1
		f.Strip.Tabs = append(f.Strip.Tabs, model.Tab{ID: id, Window: 100, URL: url, Group: model.Group{Title: model.Title(session), Color: "yellow"}})
		page(id, Pending)(f)
	})
	return id, nil
}

func (b *fakeBrowser) Load(_ context.Context, id int) error {
	b.called("load")
	b.after(time.Second, page(id, Loaded))
	return nil
}

func (b *fakeBrowser) TakeTurn(_ context.Context, turn Turn) (string, error) {
	b.called("turn")
	b.turn = turn
	time.Sleep(min(turn.Wait, b.turnAfter))
	if turn.Wait < b.turnAfter {
		return "", &proof.Failure{Reason: proof.NoTurn}
	}
	return "its turn", nil
}

func (b *fakeBrowser) Watch(ctx context.Context, _ int, patient bool) (Facts, error) {
	if patient {
		pause(ctx)
	}
	return b.Look(ctx)
}

func (b *fakeBrowser) End(_ context.Context, undo bool) error {
	b.called(map[bool]string{true: "undo", false: "end"}[undo])
	return b.endErr
}

func (b *fakeBrowser) HasSignInForm(context.Context, int) (bool, error) { return b.signInForm, nil }

// ungroupOnActivation is a person who takes these tabs back just as they come forward.
func (b *fakeBrowser) ungroupOnActivation(ids ...int) {
	b.onActivate = func(_ context.Context, id int) error {
		if slices.Contains(ids, id) {
			b.facts.Strip.Tabs[id-1].Group = model.Group{}
		}
		return nil
	}
}

func (b *fakeBrowser) undone() bool { return slices.Contains(b.calls, "undo") }

// fakeRecord refuses an ended context, as a database does.
type fakeRecord struct {
	onBegin, onFinish func() error
	rows              []proof.Verdict
	pictures          []byte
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

func (r *fakeRecord) Extend(ctx context.Context, id int64, v proof.Verdict, _ time.Time) error {
	return r.Finish(ctx, id, v)
}

func (r *fakeRecord) AddPicture(_ context.Context, _ int64, jpeg []byte) error {
	r.pictures = append(r.pictures, jpeg...)
	return nil
}

func admit(ctx context.Context, hook func() error) error {
	if hook != nil {
		return hook()
	}
	return ctx.Err()
}

// expect makes a run, and requires that it comes out for the given reason and is recorded.
func expect(ctx context.Context, t *testing.T, want proof.Reason, browser Lease, req Request) proof.Verdict {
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
