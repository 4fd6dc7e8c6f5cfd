package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"tabwarden/agent/owner"
	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

// install loads the extension. Chrome forgets such a copy when it exits, and so restores its tabs before
// any site rule is back. One that has reloaded itself is kept, but runs only in Developer mode, which
// is the person's to switch on. See extension/src/dawn.js.
func (l *link) install(ctx context.Context, dir string) error {
	err := extension.Load(ctx, l.browser.Conn, dir)
	if l.developer = profile.DeveloperMode(l.settings.Profile); err != nil || !l.developer {
		return err
	}
	if err := l.makeLasting(ctx); err != nil {
		slog.Warn("Chrome will not keep the extension for its next start", "because", err)
		return extension.Load(ctx, l.browser.Conn, dir)
	}
	return nil
}

func (l *link) makeLasting(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	worker, err := extension.ConnectIn[owner.Strip](ctx, l.browser.Address, l.pin.Context)
	if err != nil {
		return err
	}
	defer worker.Close()
	if _, err := worker.Call(ctx, nil, "outlastChrome"); err != nil {
		return err
	}
	select {
	case <-worker.Done():
	case <-ctx.Done():
	}
	for tick := time.Tick(startingEvery); ctx.Err() == nil; <-tick {
		if live, _ := extension.Find(ctx, l.browser.Conn); live.Enabled {
			return nil
		}
	}
	return fmt.Errorf("it did not come back from its reload: %w", ctx.Err())
}

// leftDeveloperMode says, once, that the person has switched that off, which disables a copy that lasts.
func (l *link) leftDeveloperMode() bool {
	left := l.developer && !profile.DeveloperMode(l.settings.Profile)
	l.developer = l.developer && !left
	return left
}
