// Package browser keeps the shared Chrome alive with the extension in it. It finds and
// repairs the problems of those two.
package browser

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/browser/journal"
	"tabwarden/agent/browser/restore"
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

// Snapshot is what the supervisor has last seen.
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

// Mode says how much a supervisor does unasked.
type Mode int

// The modes. The first two stand in for an agent that is down.
const (
	Observing   Mode = iota // changes nothing
	Repairing               // only what is asked, and what that takes
	Supervising             // keeps Chrome running
)

// Browser is one loop of checks. Set its fields before use.
type Browser struct {
	Home     config.Home
	Mode     Mode
	Headless bool
	Settings *settings.Store
	Gateway  Gateway // is told of each Chrome, and of each reading of its strip
	// BeforeStrip, if set, is OnStrip for what must be settled before any client learns of the reading.
	BeforeStrip func(before, after model.Strip)
	// OnStrip gets every reading of the strip, with the one before it in the same Chrome.
	OnStrip func(before, after model.Strip)
	// HoldOff, if set, says when Chrome is not to be started unasked.
	HoldOff func() bool

	Snapshot latest.Value[Snapshot]

	hints   latest.Value[struct{}]
	checks  atomic.Uint64
	gauges  latest.Value[gauges]
	journal *journal.Journal // of the latest changes of owner; nil unless it is Supervising

	// turn is held for a check or a repair, and guards the rest.
	turn     sync.Mutex
	life     context.Context
	seen     findings
	link     *link
	last     *link // the one before, until it is known how its Chrome ended
	launches launches
	hold     restore.Hold
}

// Gateway is what lets clients in.
type Gateway interface {
	SetChrome(ctx context.Context, chrome *chrome.Browser) error
	SetStrip(strip model.Strip, extension targets.Extension)
	ForgetStrip()
	HasSiteRules() bool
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

// Start ties the supervisor's connections to ctx. The returned function ends them, and leaves
// Chrome running.
func (s *Browser) Start(ctx context.Context) (stop func()) {
	s.life = ctx
	if s.Mode == Supervising {
		s.journal = journal.Open(s.Home.Path(config.JournalFile))
	}
	return func() {
		s.turn.Lock()
		defer s.turn.Unlock()
		s.unlink()
		s.releaseRestore()
	}
}

// Serve checks again and again, until ctx ends.
func (s *Browser) Serve(ctx context.Context) {
	var journalling sync.WaitGroup
	defer journalling.Wait()
	journalling.Go(func() { s.followJournal(ctx) })
	watcher := profile.NewWatcher(s.Hint)
	defer watcher.Close()
	for ctx.Err() == nil {
		_, hinted := s.hints.Watch()
		_, changed := s.Settings.Current.Watch()
		watcher.Watch(s.watched()...)
		s.turn.Lock()
		s.check(ctx)
		seen := s.seen
		s.turn.Unlock()
		watcher.Watch(s.watched()...)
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

func (s *Browser) watched() []string {
	dir := s.Home.Path(config.ExtensionDir)
	paths := []string{dir, filepath.Join(profile.Inner(s.Snapshot.Get().Config.Chrome.Profile), "*Preferences")}
	for _, folder := range extension.Folders(dir) {
		paths = append(paths, filepath.Join(folder, "*"))
	}
	return paths
}

// Problems lists what was wrong at the last check.
func (s *Browser) Problems() []health.Problem { return s.Snapshot.Get().Problems }

// Checks counts the checks so far. It stands still only if the browser is stuck.
func (s *Browser) Checks() uint64 { return s.checks.Load() }

// Hint asks for a check soon.
func (s *Browser) Hint() { s.hints.Set(struct{}{}) }

// check looks at everything once, does what keeps Chrome up, and publishes what it found.
func (s *Browser) check(ctx context.Context) {
	s.checks.Add(1)
	f := &findings{
		next:      checkEvery,
		chrome:    model.Chrome{}.In(model.ChromeBlocked),
		extension: model.Extension{State: "unknown", ID: extension.ID, Path: s.Home.Path(config.ExtensionDir)},
		problems:  []health.Problem{},
	}
	if resources.Starved() {
		s.seen.next = retryEvery // Every file would seem to be missing, and Chrome to be gone.
		return
	}
	now := s.Settings.Current.Get()
	if f.config, f.state = now.Config, now.State; now.Known() {
		s.checkChrome(ctx, f)
		s.checkExtension(ctx, f)
	}
	if !f.chrome.Is(model.ChromeStarting) {
		s.releaseRestore()
	}
	for _, path := range f.corrupt {
		f.report(health.FileCorrupt.With(path))
	}
	if ctx.Err() != nil {
		return // Calls that were cut short prove nothing.
	}
	f.chrome.KeepRunning = !f.state.Stopped
	s.seen = *f
	s.Snapshot.Update(func(snapshot *Snapshot) {
		snapshot.Config, snapshot.State = f.config, f.state
		snapshot.Chrome, snapshot.Extension, snapshot.Problems = f.chrome, f.extension, f.problems
		snapshot.Ready = f.chrome.Is(model.ChromeRunning) && snapshot.Tabs != nil
	})
}

// settle checks until Chrome is no longer starting.
func (s *Browser) settle(ctx context.Context) {
	for s.check(ctx); s.seen.chrome.Is(model.ChromeStarting) && ctx.Err() == nil; s.check(ctx) {
		select {
		case <-time.After(s.seen.next):
		case <-ctx.Done():
		}
	}
}

// act takes a turn for something that the person has asked for.
func (s *Browser) act(ctx context.Context, do func() error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	defer s.Hint()
	s.settle(ctx)
	if err := do(); err != nil {
		return err
	}
	s.settle(ctx)
	return ctx.Err()
}
