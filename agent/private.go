package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser/private"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/fence"
	"tabwarden/agent/sites/mover"
	"tabwarden/chrome"
)

const privatePatience = 10 * time.Second

// usePrivateChromes lets sessions have private Chromes, of the same program as the shared one.
func (a *agent) usePrivateChromes() {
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
	pool.OnChange = func(string) { a.changed() }
	pool.OnVisit = func(session, address string) bool { return a.gateway.NoteVisit(session, 0, address) }
	pool.OnDownload = func(session string, download private.Download) { go a.keepDownload(session, download) }
}

// keepDownload records a private Chrome's download, and moves it to its chat's folder if no client has named another.
func (a *agent) keepDownload(session string, download private.Download) {
	path := download.Path
	if folder := a.downloadFolder(session); folder != "" && !download.Placed {
		order := mover.Order{GUID: download.GUID, From: path, To: filepath.Join(folder, filepath.Base(path)), KeepOthers: true}
		var err error
		if path, _, err = a.gateway.Mover.Move(a.life, order); err != nil {
			slog.Warn("a download stays where Chrome put it", "session", session, "error", err)
		}
	}
	event := activity.Downloaded(session, path)
	event.Private = true
	a.record(event)
}

// withPrivateTabs has the actions that list or close all of a session's tabs cover its private ones too.
func (a *agent) withPrivateTabs(table actions) actions {
	for _, verb := range []api.Verb{api.List, api.Close} {
		inStrip := table[verb]
		table[verb] = func(ctx context.Context, action api.Action) (api.Result, error) {
			result, err := inStrip(ctx, action)
			if err != nil || action.Tab != 0 {
				return result, err
			}
			ctx, cancel := context.WithTimeout(ctx, privatePatience)
			defer cancel()
			more, err := a.privateTabs(ctx, action.Session)
			if result.Tabs = slices.Concat(result.Tabs, more); err == nil && verb == api.Close {
				err = a.gateway.Private.CloseTabs(ctx, action.Session)
			}
			return result, err
		}
	}
	return table
}

// privateTabs lists a session's private tabs, or all if it is "". They are in no strip, and so have no id.
func (a *agent) privateTabs(ctx context.Context, session string) (tabs []model.Tab, failures error) {
	for _, name := range slices.Sorted(maps.Keys(a.gateway.Private.Counts())) {
		if session != "" && session != name {
			continue
		}
		pages, err := a.gateway.Private.Tabs(ctx, name)
		for _, page := range pages {
			group := model.Group{Title: model.Title(name), Color: "yellow"}
			tabs = append(tabs, model.Tab{Target: page.ID, Title: page.Title, URL: page.URL, Group: group, Origin: model.Private})
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("the private Chrome of session %q does not answer: %w", name, err))
		}
	}
	return tabs, failures
}
