package agent

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/chrome"
)

const (
	gaugeEvery   = time.Minute
	versionEvery = 5 * time.Minute // It costs a subprocess on Linux.
	personAway   = 10 * time.Minute
)

// gauges is what has been measured of one running Chrome.
type gauges struct {
	pid    int
	memory uint64
	update string // the version on disk, if that is newer
}

// gauged fills in what has been measured of this Chrome.
func (d doctor) gauged(c model.Chrome) model.Chrome {
	if g := d.gauges.Get(); g.pid == c.PID {
		c.Memory, c.Update = g.memory, g.update
	}
	return c
}

// gauge measures the running Chrome, and with onDisk compares it with the one that is installed.
func (d doctor) gauge(ctx context.Context, onDisk bool) {
	seen := d.supervisor.Snapshot.Get()
	if seen.Tabs == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	now := gauges{pid: seen.Chrome.PID, update: d.gauged(seen.Chrome).Update}
	now.memory, _ = seen.Tabs.Memory(ctx)
	if onDisk {
		now.update = updateOf(ctx, seen.Config.Chrome.Path, seen.Chrome.Version)
	}
	d.gauges.Set(now)
}

// updateOf returns the version on disk if it is newer. While an update is being written there is none.
func updateOf(ctx context.Context, path, running string) string {
	if install, err := chrome.Find(ctx, path); err == nil {
		if version, _ := install.Version(ctx); chrome.Newer(version, running) {
			return version
		}
	}
	return ""
}

// followUpdates keeps the gauges, and restarts a Chrome that has been updated if that is switched on.
func (a *agent) followUpdates(ctx context.Context) {
	var tried string // One restart for each update, in case it does not bring that version.
	for compared := time.Now().Add(gaugeEvery - versionEvery); ctx.Err() == nil; {
		seen, _ := a.supervisor.Snapshot.Await(ctx, func(s browser.Snapshot) bool { return s.Ready })
		due := time.Since(compared) >= versionEvery
		if a.gauge(ctx, due); due {
			compared = time.Now()
		}
		_, gauged := a.gauges.Watch()
		status := a.status()
		if update := status.Chrome.Update; seen.Config.Updates.Restart && update != "" && update != tried && noSessionAtWork(status) && a.personIsAway() {
			tried = update
			slog.Info("restarting Chrome, which has been updated, while nobody is at work", "version", update, "error", a.supervisor.RestartChrome(ctx))
		}
		select {
		case <-gauged:
		case <-time.After(gaugeEvery):
		case <-ctx.Done():
		}
	}
}

func noSessionAtWork(status model.Status) bool {
	return status.Ready && len(status.Asks) == 0 && !slices.ContainsFunc(status.Sessions, func(s model.Session) bool { return s.Clients > 0 })
}

// personIsAway is false on a desktop that cannot tell.
func (a *agent) personIsAway() bool {
	if a.supervisor.Headless {
		return true
	}
	idle, err := desktop.Shared().SinceKey()
	return err == nil && idle >= personAway
}

// OpenEveryday opens the person's own Chrome.
func OpenEveryday(home config.Home) error {
	settings, _ := home.Config() // Its path is only the last resort.
	return chrome.OpenEveryday(settings.Chrome.Path)
}
