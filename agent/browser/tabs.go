package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

// Tabs reads and edits the tab strip of a running Chrome, through the extension.
type Tabs struct {
	*extension.Worker
	chrome    *chrome.Browser
	profile   string
	pin       pin
	forgotten chan struct{}

	last    latest.Value[reading]
	onStrip atomic.Pointer[func(model.Strip)]
}

// reading is the strip, with its place among the worker's readings.
type reading struct {
	model.Strip
	Serial int
}

var _ targets.Extension = (*Tabs)(nil)

// hearStrip takes in a reading, unless a later one has overtaken it.
func (t *Tabs) hearStrip(told json.RawMessage) {
	var now reading
	if err := json.Unmarshal(told, &now); err != nil {
		t.Doubt(err)
	} else if now.Serial > t.last.Get().Serial {
		t.last.Set(now)
		if onStrip := t.onStrip.Load(); onStrip != nil {
			(*onStrip)(now.Strip)
		}
	}
}

// follow calls onStrip with the strip before it returns, and then with each newer one, in order.
func (t *Tabs) follow(ctx context.Context, onStrip func(model.Strip)) error {
	t.onStrip.Store(&onStrip)
	return t.do(ctx, "strip")
}

func (t *Tabs) do(ctx context.Context, command string, args ...any) error {
	return t.Do(ctx, nil, command, args...)
}

// Call is Do for a command that edits the strip, and returns the strip as it is afterwards.
func (t *Tabs) Call(ctx context.Context, value any, command string, args ...any) (model.Strip, error) {
	err := t.Do(ctx, value, command, args...)
	return t.last.Get().Strip, err
}

// Strip reads the strip as it is now.
func (t *Tabs) Strip(ctx context.Context) (model.Strip, error) { return t.Call(ctx, nil, "strip") }

// Open opens a background tab in a session's group.
func (t *Tabs) Open(ctx context.Context, session, url string) (model.Tab, error) {
	return t.OpenOnce(ctx, "", session, url)
}

// OpenOnce is Open for a caller that may ask again. A ticket gets one tab, however often it is shown.
func (t *Tabs) OpenOnce(ctx context.Context, ticket, session, url string) (model.Tab, error) {
	var id int
	strip, err := t.Call(ctx, &id, "open", session, url, ticket)
	tab, ok := strip.Tab(id)
	if err == nil && (!ok || tab.Session() != session) {
		err = errors.New("the new tab was closed or taken back at once")
	}
	return tab, err
}

// Claim gives a tab to a session.
func (t *Tabs) Claim(ctx context.Context, tab int, session string) error {
	return t.do(ctx, "claim", tab, session)
}

// Release makes a tab the person's.
func (t *Tabs) Release(ctx context.Context, tab int) error { return t.do(ctx, "release", tab) }

// Reopen brings back a tab that was lost, in the background, for a session or with "" for the person.
func (t *Tabs) Reopen(ctx context.Context, url, session string) (tab int, err error) {
	err = t.Do(ctx, &tab, "reopen", url, session)
	return tab, err
}

// Show brings a tab to the front.
func (t *Tabs) Show(ctx context.Context, tab int) error { return t.do(ctx, "show", tab) }

// Load loads a tab that is discarded, or restored and not yet shown.
func (t *Tabs) Load(ctx context.Context, tab int) error { return t.do(ctx, "load", tab) }

// ErrChangedHands is the error of closing a tab whose owner is no longer the one that was seen.
var ErrChangedHands = errors.New("the tab has just changed hands, so it stays open")

// Close closes a tab, unless it has changed hands since it was read.
func (t *Tabs) Close(ctx context.Context, tab model.Tab) error {
	strip, err := t.Strip(ctx)
	switch now, open := strip.Tab(tab.ID); {
	case err != nil || !open:
		return err
	case now.Session() != tab.Session():
		return ErrChangedHands
	default:
		tab = now
	}
	// Through the extension, its page could come forward to ask "Leave site?".
	if err := t.chrome.Call(ctx, "", "Target.closeTarget", cdp.Object{"targetId": tab.Target}, nil); err != nil {
		return err
	}
	err = t.do(ctx, "closed", tab.ID)
	if len(strip.Tabs) == 1 && errors.Is(err, cdp.ErrClosed) {
		return nil // On Linux Chrome quits with its last tab, and so may never answer.
	}
	return err
}

// Profile is the path of the pinned profile's inner folder.
func (t *Tabs) Profile() string { return filepath.Join(t.profile, t.pin.Folder) }

// BrowserContext is the id of the pinned profile's context, which has the extension and every tab of the strip.
func (t *Tabs) BrowserContext() string { return t.pin.Context }

// ProveProfile asks Chrome whether the extension's worker and some other targets are in the pinned profile.
func (t *Tabs) ProveProfile(ctx context.Context, targets ...string) error {
	for i, target := range append([]string{t.Target()}, targets...) {
		switch in, err := t.chrome.ContextOf(ctx, target); {
		case err != nil:
			return err
		case in != t.pin.Context && i == 0:
			return fmt.Errorf("the extension is %w, %q", ErrWrongProfile, t.pin.Folder)
		case in != t.pin.Context:
			return fmt.Errorf("the tab is %w, %q", ErrWrongProfile, t.pin.Folder)
		}
	}
	return nil
}

// Restore brings back a session's tab with no origin, so that tidying knows it by its address, as it
// does those that Chrome has restored.
func (t *Tabs) Restore(ctx context.Context, url, session string) error {
	return t.do(ctx, "reopen", url, session, "")
}
