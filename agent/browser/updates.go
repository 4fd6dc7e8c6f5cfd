package browser

import (
	"context"
	"log/slog"
	"time"

	"tabwarden/agent/model"
	"tabwarden/chrome"
)

const (
	gaugeEvery   = time.Minute
	versionEvery = 5 * time.Minute // It costs a subprocess on Linux.
)

// gauges is what has been measured of one running Chrome.
type gauges struct {
	pid    int
	memory uint64
	update string // the version on disk, if that is newer
}

// Gauged fills in what has been measured of this Chrome.
func (b *Browser) Gauged(c model.Chrome) model.Chrome {
	if g := b.gauges.Get(); g.pid == c.PID {
		c.Memory, c.Update = g.memory, g.update
	}
	return c
}

// Gauge measures the running Chrome, and with onDisk compares it with the one that is installed.
func (b *Browser) Gauge(ctx context.Context, onDisk bool) {
	seen := b.Snapshot.Get()
	if seen.Tabs == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	now := gauges{pid: seen.Chrome.PID, update: b.Gauged(seen.Chrome).Update}
	now.memory, _ = seen.Tabs.chrome.Memory(ctx)
	if onDisk {
		now.update = updateOf(ctx, seen.Config.Chrome.Path, seen.Chrome.Version)
	}
	b.gauges.Set(now)
	b.Snapshot.Update(func(*Snapshot) {})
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

// FollowUpdates keeps the gauges. If that is switched on, it restarts a Chrome that has been updated once nobody is at work.
func (b *Browser) FollowUpdates(ctx context.Context, nobodyAtWork func() bool) {
	var tried string // One restart for each update, in case it does not bring that version.
	for compared := time.Now().Add(gaugeEvery - versionEvery); ctx.Err() == nil; {
		seen, _ := b.Snapshot.Await(ctx, func(now Snapshot) bool { return now.Ready })
		due := time.Since(compared) >= versionEvery
		b.Gauge(ctx, due)
		if due {
			compared = time.Now()
		}
		_, gauged := b.gauges.Watch()
		if update := b.Gauged(seen.Chrome).Update; seen.Config.Updates.Restart && update != "" && update != tried && nobodyAtWork() {
			tried = update
			err := b.RestartChrome(ctx)
			slog.Info("restarted Chrome, which has been updated, while nobody was at work", "version", update, "error", err)
		}
		select {
		case <-gauged:
		case <-time.After(gaugeEvery):
		case <-ctx.Done():
		}
	}
}
