package gateway

import (
	"context"
	"errors"
	"fmt"

	"tabwarden/agent/model"
)

// Extension is the least that the gateway asks of the extension. Each call returns only after the
// gateway has been given the strip that it left. The supervisor's Tabs offers more, and with only
// this much a client gets no site's workers and cannot upload a folder.
type Extension interface {
	Open(ctx context.Context, session, url string) (model.Tab, error)
	Load(ctx context.Context, tab int) error
	Anchor(ctx context.Context, tab int) error
	GiveFrontBack(ctx context.Context, tab int) error
}

// basicExtension makes a targets.Extension of an Extension that offers nothing more.
type basicExtension struct{ Extension }

func (basicExtension) BrowserContext() string { return "" }

func (e basicExtension) OpenOnce(ctx context.Context, _, session, url string) (model.Tab, error) {
	return e.Open(ctx, session, url)
}

func (e basicExtension) Do(ctx context.Context, _ any, command string, args ...any) error {
	do := map[string]func(context.Context, int) error{"load": e.Load, "anchor": e.Anchor, "giveFrontBack": e.GiveFrontBack}[command]
	if do == nil {
		return fmt.Errorf("this extension has no command named %s: %w", command, errors.ErrUnsupported)
	}
	return do(ctx, args[0].(int))
}
