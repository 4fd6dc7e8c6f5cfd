package gateway

import (
	"context"
	"fmt"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/model"
	"tabwarden/agent/sites/fence"
	"tabwarden/agent/sites/hidden"
	"tabwarden/chrome"
)

// linkTimeout bounds the first listing of a Chrome's targets.
const linkTimeout = 5 * time.Second

// sharedChrome is one run of the shared Chrome, as all clients see it.
type sharedChrome struct {
	life    context.Context
	browser *chrome.Browser
	index   *targets.Index
	keeper  *desk.Keeper
	changes *changes.Tracker
	files   *hidden.Guard
	fence   *fence.Shared
}

// SetChrome points new clients at a Chrome, until ctx ends. Its clients are then disconnected.
func (g *Gateway) SetChrome(ctx context.Context, browser *chrome.Browser) error {
	life, end := context.WithCancel(ctx)
	index := targets.NewIndex(browser.Conn)
	index.OnVisit = g.NoteVisit
	files := hidden.NewGuard(browser.Conn, index, g.filesOf, g.record)
	tracker := changes.New(life, g.changesHost())
	go tracker.FollowExtension(life, index)
	keeper := desk.New(life, browser.Conn, index, g.guardHost(tracker))
	fenced, err := fence.NewShared(g.judgeBeside(tracker), browser, index)
	if err != nil {
		end()
		return err
	}
	keeper.Popups.SkipsWorkers = fenced.SkipsWorkers
	go func() {
		defer end()
		_ = link.Keep(life, index, keeper, files, fenced, g.watchDownloads(browser.Conn, index)) // It logs each failure, and returns only when life ends.
	}()
	listing, cancel := context.WithTimeout(life, linkTimeout)
	defer cancel()
	if _, err := index.Link().Conn(listing); err != nil {
		end()
		return fmt.Errorf("listing Chrome's targets: %w", err)
	}
	g.shared.Set(&sharedChrome{life: life, browser: browser, index: index, keeper: keeper, changes: tracker, files: files, fence: fenced})
	return nil
}

// SetStrip says who owns which tab.
func (g *Gateway) SetStrip(strip model.Strip, extension targets.Extension) {
	if shared := g.shared.Get(); shared != nil {
		shared.index.SetStrip(strip, extension)
	}
}

// ForgetStrip says that ownership is unknown. Nothing passes either way until it is known again.
func (g *Gateway) ForgetStrip() {
	if shared := g.shared.Get(); shared != nil {
		shared.index.ForgetStrip()
	}
}
