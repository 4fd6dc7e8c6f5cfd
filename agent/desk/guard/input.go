package guard

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tabwarden/agent/desk/desktop"
)

// The protocol's modifier bits.
const (
	control = 2
	meta    = 4
	shift   = 8
)

var errNoClipboard = errors.New("the page is not ready for the session's own clipboard, and must not get the person's: try again")

// Key is a key that goes down, in the protocol's terms.
type Key struct {
	Name      string
	Code      int // Windows's virtual key code
	Modifiers int
	Commands  []string
}

// pastes says whether the key does, and whether it then leaves the formatting out.
func (k Key) pastes() (pastes, plain bool) {
	const v, insert = 86, 45
	for _, command := range k.Commands {
		if rest, found := strings.CutPrefix(strings.ToLower(command), "paste"); found {
			return true, rest == "andmatchstyle"
		}
	}
	if k.Modifiers&(control|meta) != 0 && (k.Code == v || strings.EqualFold(k.Name, "v")) {
		return true, k.Modifiers&shift != 0
	}
	return k.Name == "Paste" || k.Modifiers&shift != 0 && (k.Code == insert || k.Name == "Insert"), false
}

// BeforeKey is for a key's going down. For shaped, see BeforeRelease.
func (g *Guard) BeforeKey(ctx context.Context, id int, key Key, shaped bool) error {
	t := g.ready(ctx, id)
	switch pastes, plain := key.pastes(); {
	case t == nil && pastes && g.hasClient(id):
		return errNoClipboard
	case t == nil:
	case pastes && t.state.Get().Clipboard:
		return g.beforePaste(ctx, t, plain)
	case key.Name == "Enter" || key.Name == " ":
		g.beforeClick(ctx, t, key.Name, shaped)
	}
	return nil
}

// beforePaste hands the session's clipboard to the frame that has the focus.
func (g *Guard) beforePaste(ctx context.Context, t *tab, plain bool) error {
	g.CatchUp(ctx) // The client may be acting in a document that we have yet to hear of.
	frames := t.allFrames()
	// The answers come after any copy that the frames have yet to report.
	if !slices.Contains(askAll[bool](ctx, frames, "guards", "clipboard"), true) {
		return errNoClipboard
	}
	contents := g.clipboardOf(t)
	if plain {
		contents = map[string]string{"text/plain": contents["text/plain"]}
	}
	for _, f := range frames {
		f.exempt()
	}
	askAll[any](ctx, frames, "hand", contents)
	return nil
}

func (g *Guard) clipboardOf(t *tab) map[string]string {
	if contents, ok := g.clipboards.Load(t.asSeen().Session()); ok {
		return contents.(map[string]string)
	}
	return map[string]string{}
}

// BeforeRelease is for a button's or a finger's coming up, after the page has had its going down. shaped says that the
// client intercepts or changes requests. It would come too late for a link that is opened behind, so that is left to Chrome.
func (g *Guard) BeforeRelease(ctx context.Context, id int, shaped bool) {
	if t := g.ready(ctx, id); t != nil {
		g.beforeClick(ctx, t, "", shaped)
	}
}

// aim is what a frame says that a click or a key is about to act on. See world/links.js.
type aim struct {
	Here   bool   // and not in another frame
	Acts   bool   // it is a link or a button, which may raise a popup or "Leave site?"
	Origin string // of a link or form that opens a new tab
	Form   bool
}

// beforeClick is for what may make a page open a tab, bring one forward or close itself.
func (g *Guard) beforeClick(ctx context.Context, t *tab, key string, shaped bool) {
	if !t.state.Get().Behind {
		return
	}
	g.CatchUp(ctx)
	t.depart(&Departure{how: byClick})
	// A busy advert must not delay every click, so the top frame is asked first.
	frames := t.findFrames(frame.isTop)
	for _, top := range frames {
		top.hidePasskeys()
	}
	aims := askAll[aim](ctx, frames, "aim", key)
	if len(aims) == 0 || !aims[0].Here {
		frames = t.findFrames(func(f frame) bool { return !f.isTop() })
		aims = askAll[aim](ctx, frames, "aim", key)
	}
	at := slices.IndexFunc(aims, func(a aim) bool { return a.Here })
	g.expectFocus(t)
	switch {
	case at < 0 || !t.state.Get().Links:
	case aims[at].Origin != "" && !shaped:
		g.prepareLink(ctx, frames[at], aims[at])
	case aims[at].Acts:
		desktop.Shared().AwaitGap(ctx)
	}
}

// expectFocus has the extension undo a page's calling focus() on one of its popups.
func (g *Guard) expectFocus(opener *tab) {
	for page, openedBy := range g.popups.Range {
		if popup := g.tabOfPage(page.(string)); openedBy == opener.page && popup != nil && popup.state.Get().Behind {
			g.keyboard.expectTheft()
			g.order("keepBehind", popup.id)
		}
	}
}
