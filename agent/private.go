package agent

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/fence"
	"tabwarden/agent/sites/mover"
	"tabwarden/chrome"
)

// usePrivateChromes lets sessions have private Chromes, of the same program as the shared one.
func (a *agent) usePrivateChromes(life context.Context) {
	var programs sync.Map // by the setting that led to each, since finding one takes a process
	pool := &a.gateway.Private
	pool.Command = func(ctx context.Context) ([]string, error) {
		now := a.settings.Current.Get()
		settings := now.Config.Chrome
		known, _ := programs.Load(settings.Path)
		program, _ := known.(string)
		if _, err := os.Stat(program); err != nil {
			install, err := chrome.Find(ctx, settings.Path)
			if err != nil {
				return nil, err
			}
			program = install.Program
			programs.Store(settings.Path, program)
		}
		return append([]string{program}, fence.WithoutDashboard(settings.Args, now.DashboardPort())...), nil
	}
	pool.OnChange = func(string) { a.feed.Changed() }
	pool.OnVisit = func(session, address string) bool { return a.gateway.NoteVisit(session, 0, address) }
	pool.OnDownload = func(session string, download private.Download) { go a.keepDownload(life, session, download) }
}

// keepDownload records a private Chrome's download, and moves it to its chat's folder if no client has named another.
func (a *agent) keepDownload(ctx context.Context, session string, download private.Download) {
	path := download.Path
	if folder := a.board.Chats.DownloadFolder(session); folder != "" && !download.Placed {
		order := mover.Order{GUID: download.GUID, From: path, To: filepath.Join(folder, filepath.Base(path))}
		var err error
		if path, _, err = a.gateway.Mover.Move(ctx, order); err != nil {
			slog.Warn("a download stays where Chrome put it", "session", session, "error", err)
		}
	}
	event := activity.Downloaded(session, path, download.URL, download.Name)
	event.Private = true
	a.feed.Record(event)
}
