package guard

import (
	"context"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/desk/changes"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// state is what is guarded in a tab. The zero state guards nothing.
type state struct {
	Behind    bool `json:"behind"`
	Clipboard bool `json:"clipboard"`
	Links     bool `json:"-"`
	Passkeys  bool `json:"-"`
}

// tab is a guarded tab.
type tab struct {
	id      int
	page    string
	conn    *cdp.Conn
	ctx     context.Context
	release context.CancelFunc
	changes *changes.Page // is set before it has any part

	state   latest.Value[state]
	applied latest.Value[state] // what its top frame has

	mu         sync.Mutex
	seen       model.Tab
	address    string // of its page, which the strip learns up to a second later
	rules      access.Rules
	frames     []frame
	handled    map[string]bool      // the wants that a client answers itself
	wants      map[string]time.Time // when each was last recorded
	intrusions int                  // how often it has come forward by itself, and is still being put back
	leaving    leaving
}

func newTab(ctx context.Context, conn *cdp.Conn, seen model.Tab) *tab {
	t := &tab{id: seen.ID, page: seen.Target, seen: seen, conn: conn, handled: map[string]bool{}, wants: map[string]time.Time{}}
	t.ctx, t.release = context.WithCancel(ctx)
	return t
}

// edit makes a change under the tab's lock, and tells the frames if it matters to them.
func (t *tab) edit(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	var next state
	if !t.seen.Watched || t.intrusions > 0 {
		shares := t.rules.Of(t.seen.Session()).Allows(config.Clipboard)
		next = state{Behind: true, Clipboard: !shares, Links: t.rules.PopupsBehind, Passkeys: !t.handled["passkey"]}
	}
	if next != t.state.Get() {
		t.state.Set(next)
	}
}

func (t *tab) asSeen() model.Tab {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen
}

func (t *tab) findFrames(match func(frame) bool) []frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.frames), func(f frame) bool { return !match(f) })
}

func (t *tab) allFrames() []frame { return t.findFrames(func(frame) bool { return true }) }

func (t *tab) dropFrames(match func(frame) bool) {
	t.edit(func() { t.frames = slices.DeleteFunc(t.frames, match) })
}
