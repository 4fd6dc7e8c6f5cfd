package dashboard

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
)

func (r *rig) takeOver(tab string) openPage {
	page := r.open(keyOf(testSecret))
	page.say(message{Type: "take", Session: "shop"})
	page.say(message{Type: "enter", Tab: tab})
	page.hear("entered", tab)
	return page
}

func TestASessionStaysPausedFromTabToTabUntilItIsHandedBack(t *testing.T) {
	r := newRig(t)
	page := r.takeOver("cart")
	for _, tab := range []string{"closed", "mine"} {
		page.say(message{Type: "enter", Tab: tab})
		page.hear("left", tab)
	}
	page.say(message{Type: "enter", Tab: "pay"})
	page.hear("entered", "pay")
	page.say(message{Type: "hand-back"})
	page.hear("handed-back", "")
	if done := r.agent.done.Get(); !slices.Equal(done, []string{"take-over", "hand-back"}) {
		t.Errorf("the agent has done %v", done)
	}
}

func TestThePageIsToldOfInputOnlyOnceTheTabHasHadIt(t *testing.T) {
	r := newRig(t)
	page := r.takeOver("cart")
	r.agent.busy.Set(true)
	page.say(message{Type: "input", Serial: 1, Input: viewer.Input{Kind: "keydown", Key: "a"}})
	page.say(message{Type: "enter", Tab: "pay"})
	page.hear("entered", "pay")
	r.agent.busy.Set(false)
	page.say(message{Type: "input", Serial: 2, Input: viewer.Input{Kind: "keydown", Key: "b"}})
	page.hear("had", `{"serial":2}`)
	page.say(message{Type: "input", Serial: 3, Input: viewer.Input{Kind: "unknown"}})
	page.hear("had", `{"serial":3,"trouble":"there is no input`)
}

func TestResumingTheSessionEndsATakeOverForGood(t *testing.T) {
	r := newRig(t)
	page := r.takeOver("cart")
	r.agent.paused.Set(false)
	page.hear("ended", errResumed.Error())
	page.say(message{Type: "take", Session: "shop", Again: true})
	page.hear("ended", errResumed.Error())
}

func TestHowLongASessionWaitsForItsPage(t *testing.T) {
	for why, want := range map[error]time.Duration{errPageLeft: reloadGrace, context.Canceled: grace, errHandedBack: 0, errResumed: 0} {
		if got := graceAfter(why); got != want {
			t.Errorf("after %v: %v", why, got)
		}
	}
}

func TestASessionWaitsForAPageThatWasCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			p     pauses
			agent fakeAgent
		)
		hold := func(again bool) {
			if err := p.hold(t.Context(), &agent, "shop", again); err != nil {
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
		hold(false)
		p.release(&agent, "shop", grace)
		pausedAfter(grace-time.Second, true)
		pausedAfter(time.Second, false)

		for _, away := range []time.Duration{0, 2 * grace} {
			hold(false)
			p.release(&agent, "shop", grace)
			hold(true)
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
