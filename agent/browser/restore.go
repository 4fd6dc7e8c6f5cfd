package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"tabwarden/agent/browser/restore"
	"tabwarden/agent/home/config"
	"tabwarden/chrome/profile"
)

const restoresEarly = "Chrome may restore its tabs before it has the extension and the site rules"

// restoreHold keeps a new Chrome from restoring its tabs until it has the extension and the site rules, which it
// forgets when it exits. A tab that is loading as the extension goes in can also stay blank.
type restoreHold struct {
	mode    Mode
	gateway Gateway
	hold    restore.Hold
}

// place is for a Chrome that we are about to start.
func (h *restoreHold) place(settings config.Chrome) {
	if h.mode != Supervising {
		h.release()
	} else if err := h.hold.Place(profile.Inner(settings.Profile)); err != nil {
		slog.Warn(restoresEarly, "because", err)
	}
}

func (h *restoreHold) resume(settings config.Chrome) {
	if h.mode == Observing {
		return
	}
	if err := h.hold.Resume(profile.Inner(settings.Profile)); err != nil {
		slog.Warn("Chrome may wait at a pipe that an earlier agent left among its session files", "error", err)
	}
}

func (h *restoreHold) release() {
	if err := h.hold.Release(); err != nil {
		slog.Warn("cannot take a pipe away from among Chrome's session files", "error", err)
	}
}

// restoreTabs gives the extension and the rules to a Chrome that has just been linked, and lets it restore its tabs.
func (h *restoreHold) restoreTabs(ctx context.Context, l *link) {
	if h.mode != Supervising || !h.hold.Held() {
		return
	}
	if err := h.prepare(ctx, l); err != nil && ctx.Err() == nil {
		slog.Warn(restoresEarly, "because", err)
	}
}

func (h *restoreHold) prepare(ctx context.Context, l *link) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// Until a window opens, the last used profile is the one that Chrome was told to open. That is proven later.
	if l.process.Pinned() != l.profile.Folder || !l.profile.windowless(ctx) {
		return errors.New("it has not waited")
	}
	worker, err := l.extension.firstWorker(ctx)
	if err != nil {
		return fmt.Errorf("reaching the extension: %w", err)
	}
	defer worker.Close()
	if err := h.gateway.BeforeRestore(ctx, &Tabs{Worker: worker}); err != nil {
		return err
	}
	h.release()
	ctx, cancel = context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	return worker.Do(ctx, nil, "awaitRestore")
}
