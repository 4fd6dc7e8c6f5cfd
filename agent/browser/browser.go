// Package browser keeps the shared Chrome alive with the extension in it. It finds and
// repairs the problems of those two.
//
// A Browser runs the checks, one at a time, and its parts do the work. The launcher starts Chrome. The
// monitor links to it and probes it. Each link has a pinnedProfile and an installer for the extension,
// whose readings of the tab strip go out through the stripFeed.
package browser

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/browser/journal"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/resources"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome"
	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

const (
	checkEvery    = 10 * time.Second // when all is well; events and hints hasten it
	retryEvery    = time.Second
	startingEvery = 50 * time.Millisecond
	probeTimeout  = 5 * time.Second
)

// Snapshot is what a Browser has last seen.
type Snapshot struct {
	Config    config.Config // as of the last check
	State     config.State  // likewise
	Ready     bool
	Chrome    model.Chrome
	Extension model.Extension
	Problems  []health.Problem
	Restarts  model.Restarts
	Conn      *chrome.Browser // nil unless Chrome is proven to be ours
	Tabs      *Tabs           // nil while the extension is out of reach
	Strip     model.Strip     // as of the last change of ownership
}

// Mode says how much a Browser does unasked.
type Mode int

// The modes. The first two stand in for an agent that is down.
const (
	Observing   Mode = iota // changes nothing
	Repairing               // only what is asked, and what that takes
	Supervising             // keeps Chrome running
)

// Browser is one loop of checks. Set its fields, and then call Start.
type Browser struct {
	Home     config.Home
	Mode     Mode
	Headless bool
	OnDemand bool // its Chrome is closed until it is needed
	Settings *settings.Store
	Gateway  Gateway // is told of each Chrome, and of each reading of its strip
	// BeforeStrip, if set, is OnStrip for what must be settled before any client learns of the reading.
	BeforeStrip func(before, after model.Strip)
	// OnStrip gets every reading of the strip, with the one before it in the same Chrome.
	OnStrip func(before, after model.Strip)
	// HoldOff, if set, says when Chrome is not to be started unasked.
	HoldOff func() bool

	Snapshot latest.Value[Snapshot]

	hints     latest.Value[struct{}]
	needed    atomic.Bool
	checks    atomic.Uint64
	gauges    latest.Value[gauges]
	strip     *stripFeed
	snapshots snapshotState

	// turn is held for a check or a repair, and guards the rest.
	turn     sync.Mutex
	seen     findings
	launcher *launcher
	monitor  *monitor
}

// Gateway is what lets clients in.
type Gateway interface {
	SetChrome(ctx context.Context, chrome *chrome.Browser) error
	SetStrip(strip model.Strip, extension targets.Extension)
	ForgetStrip()
	BeforeRestore(ctx context.Context, extension targets.Extension) error
}

// findings is the outcome of one check.
type findings struct {
	config    config.Config
	state     config.State
	chrome    model.Chrome
	extension model.Extension
	problems  []health.Problem
	corrupt   []string
	lock      profile.Lock
	next      time.Duration
}

func (f *findings) report(problem health.Problem) { f.problems = append(f.problems, problem) }

func (f *findings) recheckIn(delay time.Duration) { f.next = min(f.next, delay) }

func (f *findings) stillStarting() {
	f.chrome = f.chrome.In(model.ChromeStarting)
	f.recheckIn(startingEvery)
}

// Start ties the Browser's connections to ctx. The returned function ends them, and leaves
// Chrome running.
func (b *Browser) Start(ctx context.Context) (stop func()) {
	b.strip = &stripFeed{gateway: b.Gateway, snapshot: &b.Snapshot, before: b.BeforeStrip, after: b.OnStrip, hint: b.Hint}
	if b.Mode == Supervising {
		b.strip.journal = journal.Open(b.Home.Path(config.JournalFile))
	}
	b.launcher = &launcher{
		home: b.Home, mode: b.Mode, headless: b.Headless, settings: b.Settings, holdOff: b.HoldOff,
		hold: restoreHold{mode: b.Mode, gateway: b.Gateway},
	}
	if b.OnDemand {
		b.launcher.needed = &b.needed
	}
	b.monitor = &monitor{
		life: ctx, home: b.Home, mode: b.Mode, gateway: b.Gateway, snapshot: &b.Snapshot, hint: b.Hint, launcher: b.launcher, strip: b.strip,
	}
	return func() {
		b.turn.Lock()
		defer b.turn.Unlock()
		b.monitor.unlink()
		b.launcher.hold.release()
	}
}

// Serve checks again and again, until ctx ends.
func (b *Browser) Serve(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { b.strip.followJournal(ctx) })
	background.Go(func() { b.takeDailySnapshots(ctx) })
	watcher := profile.NewWatcher(b.Hint)
	defer watcher.Close()
	for ctx.Err() == nil {
		_, hinted := b.hints.Watch()
		_, changed := b.Settings.Current.Watch()
		watcher.Watch(b.watched()...)
		b.turn.Lock()
		b.check(ctx)
		seen := b.seen
		b.turn.Unlock()
		watcher.Watch(b.watched()...)
		rest(ctx, seen, hinted, changed)
	}
}

// rest waits for a reason to check. The lock is polled, since macOS has no events for it.
func rest(ctx context.Context, seen findings, hinted, changed <-chan struct{}) {
	due, poll := time.After(seen.next), time.Tick(time.Second)
	for {
		select {
		case <-poll:
			if profile.ReadLock(seen.config.Chrome.Profile) == seen.lock {
				continue
			}
		case <-due:
		case <-hinted:
		case <-changed:
		case <-ctx.Done():
		}
		return
	}
}

func (b *Browser) watched() []string {
	dir := b.Home.Path(config.ExtensionDir)
	paths := []string{dir, filepath.Join(profile.Inner(b.Snapshot.Get().Config.Chrome.Profile), "*Preferences")}
	for _, folder := range extension.Folders(dir) {
		paths = append(paths, filepath.Join(folder, "*"))
	}
	return paths
}

// Problems lists what was wrong at the last check.
func (b *Browser) Problems() []health.Problem { return b.Snapshot.Get().Problems }

// Checks counts the checks so far. It stands still only if the browser is stuck.
func (b *Browser) Checks() uint64 { return b.checks.Load() }

// Hint asks for a check soon.
func (b *Browser) Hint() { b.hints.Set(struct{}{}) }

// check looks at everything once, does what keeps Chrome up, and publishes what it found.
func (b *Browser) check(ctx context.Context) {
	b.checks.Add(1)
	f := &findings{
		next:      checkEvery,
		chrome:    model.Chrome{}.In(model.ChromeBlocked),
		extension: model.Extension{State: "unknown", ID: extension.ID, Path: b.Home.Path(config.ExtensionDir)},
		problems:  []health.Problem{},
	}
	if resources.Starved() {
		b.seen.next = retryEvery // Every file would seem to be missing, and Chrome to be gone.
		return
	}
	now := b.Settings.Current.Get()
	f.config, f.state = now.Config, now.State
	if now.Known() {
		b.monitor.check(ctx, f)
		b.checkExtension(ctx, f)
		b.checkLogins(ctx, f)
	}
	if !f.chrome.Is(model.ChromeStarting) {
		b.launcher.hold.release()
	}
	for _, path := range f.corrupt {
		f.report(health.FileCorrupt.With(path))
	}
	if ctx.Err() != nil {
		return // Calls that were cut short prove nothing.
	}
	f.chrome.KeepRunning = !f.state.Stopped
	b.seen = *f
	b.Snapshot.Update(func(snapshot *Snapshot) {
		snapshot.Config, snapshot.State = f.config, f.state
		snapshot.Chrome, snapshot.Extension, snapshot.Problems = f.chrome, f.extension, f.problems
		snapshot.Ready = f.chrome.Is(model.ChromeRunning) && snapshot.Tabs != nil
	})
}

// settle checks until Chrome is no longer starting.
func (b *Browser) settle(ctx context.Context) {
	for {
		b.check(ctx)
		if !b.seen.chrome.Is(model.ChromeStarting) || ctx.Err() != nil {
			return
		}
		select {
		case <-time.After(b.seen.next):
		case <-ctx.Done():
		}
	}
}

// act takes a turn for something that the person has asked for.
func (b *Browser) act(ctx context.Context, do func() error) error {
	b.turn.Lock()
	defer b.turn.Unlock()
	defer b.Hint()
	b.settle(ctx)
	if err := do(); err != nil {
		return err
	}
	b.settle(ctx)
	return ctx.Err()
}

// stopChrome ends the Chrome on the profile, if there is one. The next check starts another.
func (b *Browser) stopChrome(ctx context.Context) error {
	return b.monitor.stop(ctx, b.seen.config.Chrome.Profile)
}
