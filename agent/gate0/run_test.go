package gate0

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func TestRunIsRecordedBeforeItLooks(t *testing.T) {
	browser, record := browserWith([]model.Tab{grouped}), &fakeRecord{}
	var early []proof.Verdict
	browser.onLook = func(context.Context) error {
		early = append(early, record.rows...)
		return nil
	}
	Run(t.Context(), browser, record, Request{Session: "default", Phase: "post"})
	if len(early) != 1 || early[0].Pass || early[0].Reason != proof.Interrupted || early[0].Session != "default" || early[0].Phase != "post" {
		t.Errorf("at the first look the record held %+v", early)
	}
}

func TestLookFails(t *testing.T) {
	for name, c := range map[string]struct {
		look func(context.Context) error
		want proof.Reason
	}{
		"an error": {func(context.Context) error { return errors.New("refused") }, proof.AgentUnreachable},
		"a named failure": {func(context.Context) error {
			return fmt.Errorf("loading: %w", &proof.Failure{Reason: proof.BadConfig, Detail: "line 3"})
		}, proof.BadConfig},
		"an empty failure":  {func(context.Context) error { return &proof.Failure{} }, proof.AgentUnreachable},
		"a failure says ok": {func(context.Context) error { return &proof.Failure{Reason: proof.OK} }, proof.AgentUnreachable},
		"a nil failure":     {func(context.Context) error { return (*proof.Failure)(nil) }, proof.Panic},
		"a panic":           {func(context.Context) error { panic("boom") }, proof.Panic},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t.Context(), t, c.want, &fakeBrowser{onLook: c.look}, Request{})
		})
	}
}

func TestPanicInActivateRestoresTheFront(t *testing.T) {
	browser := browserWith([]model.Tab{diary, grouped})
	browser.onActivate = func(_ context.Context, id int) error {
		if id == 2 {
			panic("boom")
		}
		return nil
	}
	expect(t.Context(), t, proof.Panic, browser, threads)
	same(t, "undone", browser.undone(), true)
}

// hang blocks until the test is over, whatever becomes of the run's context.
func hang(t *testing.T) error {
	<-t.Context().Done()
	return errors.New("the test is over")
}

func TestTimeoutBoundsABrowserThatIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		browser := &fakeBrowser{onLook: func(context.Context) error { return hang(t) }}
		same(t, "default duration", expect(t.Context(), t, proof.Timeout, browser, Request{}).DurationMS, 5000)
		same(t, "duration", expect(t.Context(), t, proof.Timeout, browser, Request{Timeout: time.Millisecond}).DurationMS, 1)
	})
}

func TestTimeoutBoundsASearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		browser := browserWith([]model.Tab{diary, grouped})
		browser.onActivate = func(context.Context, int) error { return hang(t) }
		same(t, "duration", expect(t.Context(), t, proof.Timeout, browser, threads).DurationMS, 4000)
	})
}

func TestSearchThatIsCutShortRestoresTheFront(t *testing.T) {
	for _, want := range []proof.Reason{proof.Timeout, proof.Interrupted, proof.ChromeFrozen} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			browser := browserWith([]model.Tab{diary}, []model.Tab{diary, grouped})
			browser.onActivate = func(ctx context.Context, _ int) error { return ctx.Err() }
			browser.onLook = func(context.Context) error {
				switch {
				case browser.snapshot().Strip.FocusedWindow == 100:
					return nil
				case want == proof.ChromeFrozen:
					return &proof.Failure{Reason: proof.ChromeFrozen}
				case want == proof.Interrupted:
					cancel()
				}
				return hang(t)
			}
			expect(ctx, t, want, browser, threads)
			same(t, "undone", browser.undone(), true)
		})
	}
}

func TestRunCancelledBeforeItBeginsIsRecorded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expect(ctx, t, proof.Interrupted, browserWith([]model.Tab{grouped}), Request{})
}

func TestPassThatCannotBeRecordedFails(t *testing.T) {
	for name, trouble := range map[string]func(*testing.T) error{
		"fails":  func(*testing.T) error { return errors.New("disk full") },
		"panics": func(*testing.T) error { panic("boom") },
		"hangs":  hang,
	} {
		t.Run("the record "+name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hook := func() error { return trouble(t) }
				for _, record := range []*fakeRecord{{onBegin: hook}, {onFinish: hook}} {
					browser := browserWith([]model.Tab{diary, grouped})
					if v := Run(t.Context(), browser, record, threads); v.Pass || v.Recovered || v.Reason != proof.RecordFailed {
						t.Errorf("got %+v", v)
					}
					same(t, "undone", browser.undone(), len(browser.activated) > 0)
				}
			})
		})
	}
}

func TestFailureThatCannotBeRecordedKeepsItsReason(t *testing.T) {
	record := &fakeRecord{onFinish: func() error { return errors.New("disk full") }}
	v := Run(t.Context(), browserWith([]model.Tab{diary}), record, Request{})
	if v.Reason != proof.FrontTabNotOwned || !strings.HasSuffix(v.Message, "disk full") {
		t.Errorf("got %q", v)
	}
}
