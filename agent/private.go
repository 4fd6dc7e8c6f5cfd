package agent

import (
	"context"
	"log/slog"
	"path/filepath"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/gateway"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/mover"
	"tabwarden/chrome"
)

// usePrivateChromes lets sessions have private Chromes.
func (a *agent) usePrivateChromes(g *gateway.Gateway) {
	pool, finder := &g.Private, &private.Finder{}
	pool.Command = func(ctx context.Context, session string) ([]string, error) {
		now := a.settings.Current.Get()
		program, err := finder.Find(ctx, now.Config.Chrome, !a.rules.Get().SitesOf(session).Empty())
		return append([]string{program}, chrome.WithoutPorts(now.Config.Chrome.Args, now.DashboardPort(), now.Config.Chrome.DebugPort)...), err
	}
	pool.OnChange = func(string) { a.feed.Changed() }
	pool.OnVisit = func(session, address string) bool { return g.NoteVisit(session, 0, address) }
	pool.OnDownload = func(session string, download private.Download) { go a.keepDownload(a.life, g, session, download) }
}

// keepDownload records a private Chrome's download, and moves it to its chat's folder if no client has named another.
func (a *agent) keepDownload(ctx context.Context, g *gateway.Gateway, session string, download private.Download) {
	path := download.Path
	if folder := a.board.Chats.DownloadFolder(session); folder != "" && !download.Placed {
		order := mover.Order{GUID: download.GUID, From: path, To: filepath.Join(folder, filepath.Base(path))}
		var err error
		if path, _, err = g.Mover.Move(ctx, order); err != nil {
			slog.Warn("a download stays where Chrome put it", "session", session, "error", err)
		}
	}
	event := activity.Downloaded(session, path, download.URL, download.Name)
	event.Private = true
	a.feed.Record(event)
}
