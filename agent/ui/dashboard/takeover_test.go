package dashboard

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
)

func TestHandingBackLeavesTheSessionAsItWas(t *testing.T) {
	for paused, want := range map[bool][]string{false: {"pause", "resume"}, true: nil} {
		r := newRig(t)
		r.agent.paused.Set(paused)
		page := r.open(keyOf(testSecret))
		for _, tab := range []string{"cart", "pay"} {
			page.say(message{Type: "take", Tab: tab})
			page.hear("taken", tab)
		}
		page.say(message{Type: "hand-back"})
		page.hear("ended", `"why":""`)
		r.agent.paused.Await(r.ctx, func(now bool) bool { return now == paused })
		if done := r.agent.done.Get(); !slices.Equal(done, want) {
			t.Errorf("paused before is %v: the agent has done %v, want %v", paused, done, want)
		}
	}
}

func TestATabThatLagsStillGetsWhatWasTypedBeforeThePersonLeft(t *testing.T) {
	for _, leave := range []message{{Type: "hand-back"}, {Type: "take", Tab: "pay"}} {
		r := newRig(t)
		page := r.open(keyOf(testSecret))
		page.say(message{Type: "take", Tab: "cart"})
		page.hear("taken", "cart")
		r.agent.busy.Set(true)
		page.say(message{Type: "input", Input: viewer.Input{Kind: "text", Text: "123456"}})
		page.say(leave)
		page.say(message{Type: "take", Tab: "nowhere"})
		page.hear("ended", "") // By now the agent has heard the person leave.
		r.agent.busy.Set(false)
		if calls, all := r.agent.calls.Await(r.ctx, func(n int) bool { return n == 12 }); !all {
			t.Errorf("after %s, the page got %d of 12 key events", leave.Type, calls)
		}
	}
}

func TestClosingThePageResumesTheSession(t *testing.T) {
	r := newRig(t)
	page := r.open(keyOf(testSecret))
	page.say(message{Type: "take", Tab: "cart"})
	page.hear("taken", "cart")
	r.ok(page.socket.Close(websocket.StatusGoingAway, ""))
	if _, resumed := r.agent.paused.Await(r.ctx, func(paused bool) bool { return !paused }); !resumed {
		t.Error("it is still paused")
	}
}

func TestResumingTheSessionEndsATakeOverForGood(t *testing.T) {
	r := newRig(t)
	page := r.open(keyOf(testSecret))
	page.say(message{Type: "take", Tab: "cart"})
	page.hear("taken", "cart")
	r.agent.paused.Set(false)
	page.hear("ended", errResumed.Error())
	page.say(message{Type: "take", Tab: "cart", Again: &taken{"cart", true}})
	page.hear("ended", errResumed.Error())
}

func TestASessionWaitsForAPageThatWasCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			p     pauses
			agent fakeAgent
		)
		hold := func(earlier *taken) {
			if _, err := p.hold(t.Context(), &agent, "shop", earlier); err != nil {
				t.Fatal(err)
			}
		}
		pausedAfter := func(span time.Duration, want bool) {
			t.Helper()
			time.Sleep(span)
			if synctest.Wait(); agent.paused.Get() != want {
				t.Errorf("paused is %v", !want)
			}
		}
		hold(nil)
		p.release(&agent, "shop", grace)
		pausedAfter(grace-time.Second, true)
		pausedAfter(time.Second, false)

		for _, away := range []time.Duration{0, 2 * grace} {
			hold(nil)
			p.release(&agent, "shop", grace)
			hold(&taken{})
			pausedAfter(away, true)
			p.release(&agent, "shop", 0)
			pausedAfter(0, false)
		}
	})
}

func TestASlowPageGetsFewerPicturesAndNotOlderOnes(t *testing.T) {
	var p pictures
	tabs := map[string]model.Tab{"cart": {Target: "cart"}}
	sent := 0
	for width := range 100 {
		p.add(picture{"taken back", viewer.Frame{}})
		p.add(picture{"cart", viewer.Frame{Width: float64(width)}})
		if next, due := p.next(tabs); due && next.Target == "cart" {
			sent++
		}
	}
	p.drawn()
	if next, _ := p.next(tabs); sent != maxUndrawn || next.Width != 99 {
		t.Errorf("%d were sent at once, and then number %v", sent, next.Width)
	}
}
