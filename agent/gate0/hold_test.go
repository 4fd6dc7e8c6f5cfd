package gate0

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

const compose = "https://a.test/compose"

// workFor is work that takes so long unless it is stopped.
func workFor(span time.Duration) Work {
	return func(gate context.Context, _ Held) (int, error) {
		select {
		case <-time.After(span):
			return 7, nil
		case <-gate.Done():
			return 137, nil
		}
	}
}

// inFakeTime runs a subtest in which waits cost nothing.
func inFakeTime(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestPagesOnTheirWay(t *testing.T) {
	redirect := func(f *Facts) { f.Strip.Tabs[1].URL, f.Pages = "https://a.test/sorry?secret", nil }
	for name, c := range map[string]struct {
		then func(*Facts)
		want proof.Reason
	}{
		"arrives":       {page(2, Loaded), proof.OK},
		"loads forever": {page(2, Loading), proof.OK},
		"never comes":   {page(2, Pending), proof.PageNotReady},
		"fails":         {page(2, Failed), proof.PageNotReady},
		"crashes":       {page(2, Crashed), proof.PageNotReady},
		"redirects":     {redirect, proof.PageNotReady},
	} {
		for way, req := range map[string]Request{"found": {URL: compose}, "behind": {URL: compose, Background: true}, "opened": {Open: compose}} {
			inFakeTime(t, way+" and "+name, func(t *testing.T) {
				lease := leaseWith(diary)
				if req.Open == "" {
					_, _ = lease.Open(t.Context(), "default", compose)
				}
				lease.after(3*time.Second, c.then)
				v := expect(t.Context(), t, c.want, lease, req)
				same(t, "it took the front", len(lease.activated) > 0, v.Pass && !req.Background)
				same(t, "it took a turn", slices.Contains(lease.calls, "turn"), v.Pass && !req.Background)
				same(t, "it was undone", slices.Contains(lease.calls, "undo"), !v.Pass)
				if v.DurationMS < 3000 || v.DurationMS > 5000 || strings.Contains(v.Message, "secret") {
					t.Errorf("%q after %d ms", v, v.DurationMS)
				}
			})
		}
	}
}

func TestWaitThatOutlastsASlowLookBlamesThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := leaseWith(grouped)
		lease.change(page(1, Pending))
		lease.onLook = func(ctx context.Context) error {
			select {
			case <-time.After(2 * time.Second):
			case <-ctx.Done():
			}
			return ctx.Err()
		}
		expect(t.Context(), t, proof.PageNotReady, lease, Request{})
	})
}

func TestOpenProvesItsOwnTab(t *testing.T) {
	inFakeTime(t, "not the last run's", func(t *testing.T) {
		lease := leaseWith(model.Tab{URL: compose, Group: claude})
		expect(t.Context(), t, proof.PageNotReady, lease, Request{Open: compose})
	})
	inFakeTime(t, "not one that a script sends on as it loads", func(t *testing.T) {
		lease := leaseWith(diary)
		lease.after(time.Second, page(2, Loading))
		lease.after(2*time.Second, func(f *Facts) { f.Strip.Tabs[1].URL, f.Pages = "https://a.test/login", nil })
		expect(t.Context(), t, proof.SignedOut, lease, Request{Open: compose})
	})
	inFakeTime(t, "wherever --url says that it may end", func(t *testing.T) {
		lease := leaseWith(diary)
		lease.after(time.Second, func(f *Facts) { f.Strip.Tabs[1].URL, f.Pages = "https://a.test/home", nil })
		v := expect(t.Context(), t, proof.OK, lease, Request{Open: compose, URL: "https://a.test"})
		same(t, "tab", v.Tab.ID, 2)
		same(t, "recovered", v.Recovered, false)
	})
	inFakeTime(t, "once it has its title", func(t *testing.T) {
		lease := leaseWith(diary)
		lease.after(time.Second, page(2, Loaded))
		lease.after(3*time.Second, func(f *Facts) { f.Strip.Tabs[1].Title = "Compose" })
		expect(t.Context(), t, proof.OK, lease, Request{Open: compose, Title: "Compose"})
	})
	inFakeTime(t, "and only in a Chrome that is proved", func(t *testing.T) {
		lease := leaseWith(diary)
		lease.facts.MachineID = "there"
		expect(t.Context(), t, proof.WrongHost, lease, Request{Open: compose})
		same(t, "opened", slices.Contains(lease.calls, "open"), false)
	})
}

func TestSearchPassesOverADeadMatch(t *testing.T) {
	browser := browserWith([]model.Tab{grouped, grouped, grouped})
	browser.facts.Pages = map[int]Page{1: Crashed, 2: Failed}
	expect(t.Context(), t, proof.OK, browser, threads)
	same(t, "activated", browser.activated, []int{3})
}

func TestBackgroundLoadsAnUnloadedTab(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := leaseWith(diary, grouped)
		lease.change(page(2, Unloaded))
		v := expect(t.Context(), t, proof.OK, lease, Request{Title: "Threads", Background: true})
		same(t, "marked", v.Background, true)
		same(t, "calls", lease.calls, []string{"load", "end"})
		expect(t.Context(), t, proof.NoOwnedMatch, lease, Request{Title: "Diary", Background: true})
	})
}

func TestWaitingForATurn(t *testing.T) {
	for name, c := range map[string]struct {
		turnAfter, maxWait time.Duration
		want               proof.Reason
		waited             int64
	}{
		"within the timeout": {2 * time.Second, 0, proof.OK, 2000},
		"past the timeout":   {time.Minute, 0, proof.NoTurn, 4000},
		"within its limit":   {time.Minute, time.Hour, proof.OK, 60_000},
		"past its limit":     {time.Hour, time.Minute, proof.NoTurn, 60_000},
	} {
		inFakeTime(t, name, func(t *testing.T) {
			lease := leaseWith(diary, grouped)
			lease.turnAfter = c.turnAfter
			v := expect(t.Context(), t, c.want, lease, Request{Title: "Threads", MaxWait: c.maxWait})
			same(t, "waited", v.WaitedMS, c.waited)
			same(t, "it took the front", len(lease.activated) > 0, v.Pass)
		})
	}
}

func TestRecoveryWaitsForAPauseInTyping(t *testing.T) {
	for want, stops := range map[proof.Reason]time.Duration{proof.OK: 2 * time.Second, proof.PersonTyping: time.Minute} {
		inFakeTime(t, string(want), func(t *testing.T) {
			lease := leaseWith(diary, grouped)
			lease.facts.Typing = true
			lease.after(stops, func(f *Facts) { f.Typing = false })
			lease.onActivate = func(context.Context, int) error {
				same(t, "typing at the activation", lease.snapshot().Typing, false)
				return nil
			}
			expect(t.Context(), t, want, lease, threads)
		})
	}
}

func TestRecoveryGivesWayToTypingThatBeginsMeanwhile(t *testing.T) {
	lease := leaseWith(diary, grouped)
	lease.onActivate = func(context.Context, int) error {
		lease.change(func(f *Facts) { f.Typing = true })
		return nil
	}
	expect(t.Context(), t, proof.PersonTyping, lease, threads)
	same(t, "activated", lease.activated, []int{2})
	same(t, "undone", lease.undone(), true)
}

func TestHold(t *testing.T) {
	otherInFront := func(f *Facts) { f.Strip.Tabs[0].Active, f.Strip.Tabs[1].Active = true, false }
	for name, c := range map[string]struct {
		harm         func(*Facts)
		front, aback proof.Reason
	}{
		"nothing happens":     {func(*Facts) {}, proof.OK, proof.OK},
		"the tab moves on":    {func(f *Facts) { f.Strip.Tabs[1].Title, f.Pages = "Sent", map[int]Page{2: Pending} }, proof.OK, proof.OK},
		"the front is lent":   {func(f *Facts) { otherInFront(f); f.Lent = true }, proof.OK, proof.OK},
		"the front is taken":  {otherInFront, proof.FrontTaken, proof.OK},
		"incognito":           {func(f *Facts) { f.Covered = true }, proof.ForeignWindow, proof.OK},
		"taken back":          {func(f *Facts) { f.Strip.Tabs[1].Group = model.Group{} }, proof.TabTaken, proof.TabTaken},
		"given to another":    {func(f *Facts) { f.Strip.Tabs[1].Group = research }, proof.TabTaken, proof.TabTaken},
		"closed":              {func(f *Facts) { f.Strip.Tabs = f.Strip.Tabs[:1] }, proof.TabTaken, proof.TabTaken},
		"paused":              {func(f *Facts) { f.Paused = []string{"default"} }, proof.Paused, proof.Paused},
		"another is paused":   {func(f *Facts) { f.Paused = []string{"research"} }, proof.OK, proof.OK},
		"Chrome goes":         {func(f *Facts) { f.Fault = proof.ChromeDown }, proof.ChromeDown, proof.ChromeDown},
		"the profile is gone": {func(f *Facts) { f.LockPID = 0 }, proof.WrongChrome, proof.WrongChrome},
	} {
		for background, want := range map[bool]proof.Reason{false: c.front, true: c.aback} {
			inFakeTime(t, name, func(t *testing.T) {
				lease := leaseWith(diary, grouped)
				lease.after(time.Minute, c.harm)
				v := expect(t.Context(), t, want, lease, Request{Title: "Threads", Background: background, Work: workFor(2 * time.Minute)})
				if v.Pass {
					same(t, "command", *v.Command, proof.Command{ExitCode: 7, DurationMS: 120_000})
				} else if !v.Command.Stopped || v.Command.DurationMS > 60_050 {
					t.Errorf("the command: %+v", v.Command)
				}
				same(t, "the last call", lease.calls[len(lease.calls)-1], "undo")
			})
		}
	}
}

func TestHoldEnds(t *testing.T) {
	inFakeTime(t, "at its limit", func(t *testing.T) {
		v := expect(t.Context(), t, proof.HoldTooLong, leaseWith(grouped), Request{Work: workFor(time.Hour)})
		same(t, "command", *v.Command, proof.Command{ExitCode: 137, DurationMS: DefaultMaxHold.Milliseconds(), Stopped: true})
	})
	inFakeTime(t, "at its limit, and not in a look that the limit has left no time", func(t *testing.T) {
		lease := leaseWith(grouped)
		lease.onLook = func(ctx context.Context) error {
			if deadline, _ := ctx.Deadline(); time.Until(deadline) < time.Second {
				return &proof.Failure{Reason: proof.ExtensionDown}
			}
			return nil
		}
		expect(t.Context(), t, proof.HoldTooLong, lease, Request{Work: workFor(time.Hour)})
	})
	inFakeTime(t, "when the agent falls silent", func(t *testing.T) {
		lease, frozen := leaseWith(grouped), time.Now().Add(time.Second)
		lease.onLook = func(context.Context) error {
			if time.Now().After(frozen) {
				return hang(t)
			}
			return nil
		}
		same(t, "duration", expect(t.Context(), t, proof.Timeout, lease, Request{Work: workFor(time.Hour)}).Command.DurationMS, 5000)
	})
	inFakeTime(t, "in a failure if it broke at the last moment", func(t *testing.T) {
		lease := leaseWith(grouped)
		v := expect(t.Context(), t, proof.Paused, lease, Request{Work: func(context.Context, Held) (int, error) {
			lease.change(func(f *Facts) { f.PausedAll = true })
			return 0, nil
		}})
		same(t, "command", *v.Command, proof.Command{})
	})
	inFakeTime(t, "only once cancelled work has wound up", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		same(t, "exit code", expect(ctx, t, proof.Interrupted, leaseWith(grouped), Request{Work: workFor(time.Minute)}).Command.ExitCode, 7)
	})
	inFakeTime(t, "if the work cannot begin", func(t *testing.T) {
		work := func(context.Context, Held) (int, error) { return 0, errors.New("no such program") }
		same(t, "command", expect(t.Context(), t, proof.CommandNotRun, leaseWith(grouped), Request{Work: work}).Command, nil)
	})
}

func TestWorkNeedsAPass(t *testing.T) {
	req := Request{Work: func(context.Context, Held) (int, error) {
		t.Error("the work ran")
		return 0, nil
	}}
	expect(t.Context(), t, proof.FrontTabNotOwned, leaseWith(diary), req)
}

func TestSignInPageIsNamed(t *testing.T) {
	for _, c := range []struct {
		url  string
		form bool
		want proof.Reason
	}{
		{"https://a.test/users/sign_in?next=1", false, proof.SignedOut},
		{"https://login.b.test/", false, proof.SignedOut},
		{"https://a.test/#/login", false, proof.SignedOut},
		{"https://a.test/anmelden", true, proof.SignedOut},
		{"https://a.test/authors/blogin?from=/login", false, proof.PageNotReady},
	} {
		inFakeTime(t, c.url, func(t *testing.T) {
			lease := leaseWith(diary)
			lease.signInForm = c.form
			lease.after(time.Second, func(f *Facts) { f.Strip.Tabs[1].URL, f.Pages = c.url, nil })
			same(t, "opened", expect(t.Context(), t, c.want, lease, Request{Open: compose + "?key=1"}).Opened, compose)
		})
	}
}

func TestOnlyARunWithATerminalInterruptsWriting(t *testing.T) {
	for _, c := range []struct {
		front model.Tab
		req   Request
		want  proof.Reason
		pause time.Duration
	}{
		{diary, Request{Title: "Threads"}, proof.PersonTyping, WritingPause},
		{diary, Request{Title: "Threads", Terminal: true}, proof.OK, TypingPause},
		{grouped, Request{Title: "Threads", Work: workFor(time.Second)}, proof.OK, 0},
	} {
		inFakeTime(t, "", func(t *testing.T) {
			lease := leaseWith(c.front, grouped)
			lease.facts.Writing = true
			expect(t.Context(), t, c.want, lease, c.req)
			same(t, "the pause asked for", lease.turn.Pause, c.pause)
			same(t, "it took the front", len(lease.activated) > 0, c.req.Terminal)
		})
	}
}

func TestFailedWorkLeavesItsLastLines(t *testing.T) {
	for code, want := range map[int]string{0: "", 3: strings.Repeat("retrying\n", 9) + "Error at https://a.test/pay"} {
		v := expect(t.Context(), t, proof.OK, leaseWith(grouped), Request{Work: func(_ context.Context, held Held) (int, error) {
			fmt.Fprint(held.Stderr, strings.Repeat("retrying\n", 5000), "\x1b[31mError\x1b[0m at https://a.test/pay?key=1\n")
			return code, nil
		}})
		same(t, "stderr", v.Command.Stderr, want)
		same(t, "a failed job", v.Outcome() == proof.JobFailed, code != 0)
	}
}
