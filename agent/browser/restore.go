package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"tabwarden/agent/home/config"
	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

// Chrome forgets the extension when it exits, and the site rules with it. So while there are any, a
// new Chrome is kept from restoring its tabs until it has both again.

// holdRestore is for a Chrome that we are about to start.
func (s *Browser) holdRestore(settings config.Chrome) {
	if s.Mode != Supervising || !s.Gateway.HasSiteRules() {
		s.releaseRestore()
	} else if err := s.hold.Place(profile.Inner(settings.Profile)); err != nil {
		slog.Warn("Chrome may restore its tabs before the site rules hold", "because", err)
	}
}

func (s *Browser) resumeHold(settings config.Chrome) {
	if s.Mode == Observing {
		return
	}
	if err := s.hold.Resume(profile.Inner(settings.Profile)); err != nil {
		slog.Warn("Chrome may wait at a pipe that an earlier agent left among its session files", "error", err)
	}
}

func (s *Browser) releaseRestore() {
	if err := s.hold.Release(); err != nil {
		slog.Warn("cannot take a pipe away from among Chrome's session files", "error", err)
	}
}

// restoreTabs lets a Chrome that has just been linked restore its tabs.
func (s *Browser) restoreTabs(ctx context.Context) {
	defer s.releaseRestore()
	if isNew := s.link != nil && s.last == nil; !isNew || s.Mode != Supervising || !s.hold.Held() || !s.Gateway.HasSiteRules() {
		return
	}
	if err := s.restoreFenced(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("Chrome may restore its tabs before the site rules hold", "because", err)
	}
}

func (s *Browser) restoreFenced(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	l := s.link
	// Until a window opens, the last used profile is the one that Chrome was told to open. That is proven later.
	if l.process.Pinned() != l.pin.Folder || !l.windowless(ctx) {
		return errors.New("it has not waited")
	}
	worker, err := s.firstWorker(ctx)
	if err != nil {
		return fmt.Errorf("reaching the extension: %w", err)
	}
	defer worker.Close()
	if err := s.Gateway.BeforeRestore(ctx, &Tabs{Worker: worker}); err != nil {
		return err
	}
	s.releaseRestore()
	ctx, cancel = context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	return worker.Do(ctx, nil, "awaitRestore")
}

// firstWorker installs the extension, unless the person has, and connects to it.
func (s *Browser) firstWorker(ctx context.Context) (*extension.Worker, error) {
	browser, dir := s.link.browser, s.Home.Path(config.ExtensionDir)
	live, err := extension.Find(ctx, browser.Conn)
	if state, _ := judgeCopy(live, profile.Record{}, dir); err == nil && (state != "ok" || extension.Damaged(dir) != nil) {
		err = extension.Load(ctx, browser.Conn, dir)
	}
	if err != nil {
		return nil, err
	}
	return extension.Connect(ctx, browser.Conn, "")
}
