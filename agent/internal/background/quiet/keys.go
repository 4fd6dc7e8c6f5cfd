package quiet

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Key is a key that goes down, in the protocol's terms.
type Key struct {
	Name      string
	Code      int // Windows's virtual key code
	Modifiers int
	Commands  []string
	Text      string // what it types
	Typed     bool   // it went down earlier, and now only types
}

func (k Key) clicks() bool { return k.Name == "Enter" || k.Name == " " }

// edits returns "copy", "cut" or "paste" if the key does that.
func (k Key) edits() string {
	const insert, del = 45, 46
	is := func(name string, code int) bool { return k.Code == code || strings.EqualFold(k.Name, name) }
	named := func(edit string) bool {
		return strings.EqualFold(k.Name, edit) || slices.ContainsFunc(k.Commands, func(command string) bool { return strings.HasPrefix(strings.ToLower(command), edit) })
	}
	switch command, shifted := k.Modifiers&(control|meta) != 0, k.Modifiers&shift != 0; {
	case named("paste"), command && is("v", 'V'), shifted && is("Insert", insert):
		return "paste"
	case named("copy"), command && (is("c", 'C') || is("Insert", insert)):
		return "copy"
	case named("cut"), command && is("x", 'X'), shifted && is("Delete", del):
		return "cut"
	}
	return ""
}

// steps names what the key does, in the words of world/still.js.
func (k Key) steps() (steps []string) {
	if !k.Typed {
		steps = append(steps, k.edits(), map[string]string{"Enter": "enterDown", " ": "spaceDown"}[k.Name])
	}
	if k.Text == "\r" {
		steps = append(steps, "enterTyped")
	}
	return slices.DeleteFunc(steps, func(step string) bool { return step == "" })
}

// BeforeKey is for a key's going down. A key that is withheld has been carried out already.
func (g *Guard) BeforeKey(ctx context.Context, id int, key Key) (withheld bool, err error) {
	t := g.acting(ctx, id)
	if t == nil {
		return false, nil
	}
	if key.clicks() {
		g.expectFocus(ctx, t)
	}
	if key.edits() == "paste" && t.state.Get().guards("clipboard") {
		if err := g.handClipboard(ctx, t); err != nil {
			return false, err
		}
	}
	return t.forestall(ctx, key.steps(), asksForTab(key.Modifiers)), nil
}

// handClipboard is for a paste, since only then does a frame get the session's clipboard.
func (g *Guard) handClipboard(ctx context.Context, t *tab) error {
	// The answers come after any copy that the frames have yet to report.
	if !slices.Contains(askAll[bool](ctx, t.allFrames(), "guards", "clipboard"), true) {
		return errors.New("the page is not ready for the session's own clipboard, and must not get the person's: try again")
	}
	askAll[any](ctx, t.allFrames(), "hand", g.clipboardOf(t))
	return nil
}

func (g *Guard) clipboardOf(t *tab) json.RawMessage {
	if contents, ok := g.clipboards.Load(t.session()); ok {
		return contents.(json.RawMessage)
	}
	return json.RawMessage("{}")
}
