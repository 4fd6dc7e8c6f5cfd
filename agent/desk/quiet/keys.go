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
}

func (k Key) clicks() bool { return k.Name == "Enter" || k.Name == " " }

func (k Key) pastes() bool {
	const v, insert = 86, 45
	return k.Modifiers&(control|meta) != 0 && (k.Code == v || strings.EqualFold(k.Name, "v")) ||
		k.Modifiers&shift != 0 && (k.Code == insert || k.Name == "Insert") ||
		k.Name == "Paste" ||
		slices.ContainsFunc(k.Commands, func(command string) bool { return strings.HasPrefix(strings.ToLower(command), "paste") })
}

// BeforeKey is for a key's going down. A frame gets the session's clipboard only when it is pasted.
func (g *Guard) BeforeKey(ctx context.Context, id int, key Key) error {
	t := g.acting(ctx, id)
	if t != nil && key.clicks() {
		g.expectFocus(ctx, t)
	}
	if t == nil || !key.pastes() || !t.state.Get().guards("clipboard") {
		return nil
	}
	// The answers come after any copy that the frames have yet to report.
	if !slices.Contains(askAll[bool](ctx, t.allFrames(), "ask", "guards", "clipboard"), true) {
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
