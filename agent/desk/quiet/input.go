package quiet

import (
	"context"
	"runtime"
	"slices"
	"time"

	"tabwarden/agent/desk/desktop"
)

const (
	typingPause   = 200 * time.Millisecond // with no key, after which the next is seldom at hand
	pausePatience = 300 * time.Millisecond
)

// The protocol's modifier bits.
const (
	control = 2
	meta    = 4
	shift   = 8
)

// Point is a place in a page, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// acting is behind, for a call that may make the page leave.
func (g *Guard) acting(ctx context.Context, id int) *tab {
	t := g.behind(ctx, id)
	if t != nil {
		t.edit(func() { t.acted = time.Now() })
		g.learnFrames(ctx)
		g.AwaitFree(ctx, id)
	}
	return t
}

// BeforeOtherRelease is for a button's coming up, in a click that may ask for a new tab by itself.
func (g *Guard) BeforeOtherRelease(ctx context.Context, id int) { g.acting(ctx, id) }

// BeforeLift is for a finger's lifting, after its touch has been answered. See world/unseen.js.
func (g *Guard) BeforeLift(ctx context.Context, id int) {
	if t := g.acting(ctx, id); t != nil {
		askAll[any](ctx, t.allFrames(), "explore")
	}
}

// learnFrames is for a client's call. A client has a connection of its own, so it may be acting in a
// document that we have yet to hear of.
func (g *Guard) learnFrames(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	_ = g.CatchUp(ctx) // The frames that we know must then do.
}

// AwaitPause waits briefly for a pause in the person's typing.
func (g *Guard) AwaitPause(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pausePatience)
	defer cancel()
	desktop.Shared().AwaitPause(ctx, typingPause)
}

// BeforePress is for a button's going down. If that may open a popup, which takes the
// keyboard for an instant, it waits for a good moment.
func (g *Guard) BeforePress(ctx context.Context, id int, at Point) {
	t := g.acting(ctx, id)
	if t == nil {
		return
	}
	defer g.expectFocus(ctx, t)
	if !t.state.Get().guards("tabs") {
		return
	}
	if since, err := desktop.Shared().SinceKey(); err != nil || since >= typingPause {
		return
	}
	if t.askTop(ctx, "mayOpenPopup", at) {
		g.AwaitPause(ctx)
	}
}

// expectFocus is for a click or a key that may make a page call focus() on one of its popups. No
// script can prevent that once the popup shows another site, so it is undone.
func (g *Guard) expectFocus(ctx context.Context, opener *tab) {
	for page, openedBy := range g.popups.Range {
		if openedBy != opener.page {
			continue
		}
		if popup := g.tabOfPage(page.(string)); popup != nil && popup.state.Get().Behind {
			g.keyboard.expectTheft()
			g.order(ctx, "keepBehind", popup.id)
		}
	}
}

// BeforeRelease is for the left button's coming up, after a plain press has been answered. It returns
// the modifier that makes the click's popups open behind, or 0 if the page would notice it.
func (g *Guard) BeforeRelease(ctx context.Context, id int) int {
	t := g.tabs.Get()[id]
	if t == nil || !t.state.Get().Behind {
		return 0
	}
	modifier, key := behindKey(runtime.GOOS)
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	top, inner := t.splitFrames()
	answers := askAll[string](ctx, top, "press", key)
	if slices.Equal(answers, []string{""}) && ctx.Err() == nil {
		answers = askAll[string](ctx, inner, "press", key)
	}
	if !slices.Contains(answers, "hidden") {
		return 0
	}
	return modifier
}

// behindKey is the key that opens tabs behind: its bit in the protocol, and its name in a page.
func behindKey(goos string) (bit int, name string) {
	if goos == "darwin" {
		return meta, "Meta"
	}
	return control, "Control"
}
