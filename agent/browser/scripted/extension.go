package scripted

import (
	"context"
	"encoding/json"
	"errors"

	"tabwarden/agent/model"
)

// Extension stands in for the extension's worker.
type Extension struct {
	// OnOpen opens a tab. With none, opening fails.
	OnOpen func(ticket, session, url string) (model.Tab, error)
}

// Tab is a tab of a session, or of the person if that is "".
func Tab(id int, target, session string) model.Tab {
	tab := model.Tab{ID: id, Target: target}
	if session != "" {
		tab.Group = model.Group{Title: model.Title(session), Color: "yellow"}
	}
	return tab
}

// OpenOnce calls OnOpen.
func (e *Extension) OpenOnce(_ context.Context, ticket, session, url string) (model.Tab, error) {
	if e.OnOpen == nil {
		return model.Tab{}, errors.New("this test opens no tab")
	}
	return e.OnOpen(ticket, session, url)
}

// Do succeeds at once.
func (*Extension) Do(ctx context.Context, _ any, _ string, _ ...any) error { return ctx.Err() }

// Listen hears nothing.
func (*Extension) Listen(string, func(json.RawMessage)) {}

// BrowserContext is Profile.
func (*Extension) BrowserContext() string { return Profile }
