package browser

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"tabwarden/agent/browser/logins"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/chrome"
	"tabwarden/chrome/profile"
)

const (
	shortLife    = 20 * time.Second // a Chrome that crashes sooner has failed to start
	freeFailures = 4                // in a row, before backing off
	longestWait  = time.Minute
	quitGrace    = 1500 * time.Millisecond // for a logout that has quit Chrome to make itself known
	portLinger   = 3 * time.Second         // for the port of a Chrome that was killed to close
)

// launches is the history that decides when Chrome is next started.
type launches struct {
	started    time.Time       // of our last launch, until its Chrome has gone
	command    <-chan struct{} // closed when the command of that launch has ended
	present    bool            // a Chrome was there at the last look
	answered   bool            // and had answered
	gone       time.Time       // when the last Chrome went
	notBefore  time.Time
	failures   int
	unanswered int  // attempts to adopt a Chrome that should be up by now
	signingIn  bool // the Chrome that is there is the one for signing in
	requested  bool // the person has asked for a start
}

func (l *launches) sawChrome() { l.present = true }

func (l *launches) sawHealthy() {
	l.answered, l.unanswered = true, 0
	if time.Since(l.started) > shortLife {
		l.failures = 0
	}
}

// sawNone notes that Chrome has gone, and whether it left its lock behind, as a crash does.
func (l *launches) sawNone(crashed bool) {
	if !l.present {
		return
	}
	wait := quitGrace
	if crashed {
		wait = 0
	}
	if time.Since(l.started) < shortLife && (crashed || !l.answered && !l.signingIn) {
		l.failures++
	}
	if l.looping() {
		wait = min(2*time.Second<<min(l.failures-freeFailures, 6), longestWait)
	}
	*l = launches{failures: l.failures, gone: time.Now(), notBefore: time.Now().Add(wait)}
}

func (l *launches) looping() bool { return l.failures >= freeFailures }

func (l *launches) startOver() { *l = launches{requested: true, gone: time.Now()} }

// underWay says whether a launch has yet to show as a Chrome, as while a wrapper script runs.
func (l *launches) underWay() bool {
	select {
	case <-l.command:
		return false
	default:
		return l.command != nil && time.Since(l.started) < startTimeout
	}
}

// launcher decides when Chrome is started, and starts it.
type launcher struct {
	launches
	home     config.Home
	mode     Mode
	headless bool
	settings *settings.Store
	needed   *atomic.Bool // nil unless Chrome is OnDemand
	holdOff  func() bool
	hold     restoreHold
	cookies  []logins.Cookie // that the Chrome which is starting should have
}

// checkAbsence deals with a profile that no Chrome is using.
func (l *launcher) checkAbsence(ctx context.Context, f *findings) {
	if l.underWay() && f.lock.PID == 0 {
		f.stillStarting()
		return
	}
	if l.signingIn { // Quitting that Chrome is one way to finish.
		err := l.settings.EditState(func(state *config.State) { state.SigningIn = false })
		f.state.SigningIn = err != nil
	}
	quit := l.present && l.answered && f.lock.PID == 0
	l.sawNone(f.lock.PID != 0)
	if quit && profile.Relaunching(f.config.Chrome.Profile) {
		l.notBefore = time.Now() // The Chrome that it starts by itself has no pipe, and ends at once.
	}
	if port := f.config.Chrome.DebugPort; port != 0 && time.Since(l.gone) < portLinger && chrome.Listening(port) {
		f.stillStarting()
		return
	}
	// A Mac's name changes with its network, and there Chrome itself pays the name no heed.
	if host, _ := os.Hostname(); f.lock.PID != 0 && f.lock.Host != host && runtime.GOOS != "darwin" {
		f.report(health.ProfileLocked.With(f.lock.Host))
		f.recheckIn(retryEvery)
		return
	}
	if l.closed(f.config.Chrome.Profile) {
		f.chrome = f.chrome.In(model.ChromeClosed)
		return
	}
	wanted := l.mode == Supervising && !f.state.Stopped || l.requested && (l.mode == Supervising || !l.headless)
	if wanted && !l.requested && l.holdOff != nil && l.holdOff() {
		wanted = false
		f.recheckIn(retryEvery)
	}
	if wait := time.Until(l.notBefore); wanted && wait > 0 {
		if !l.looping() {
			f.chrome = f.chrome.In(model.ChromeStarting)
		}
		f.recheckIn(wait)
		return
	}
	install, err := chrome.Find(ctx, f.config.Chrome.Path)
	switch {
	case errors.Is(err, chrome.ErrTooOld):
		f.report(health.ChromeTooOld.With(err))
	case err != nil:
		f.report(health.ChromeNotFound.With(err))
	case wanted:
		l.launch(ctx, f, install)
	default:
		f.chrome = f.chrome.In(model.ChromeStopped)
	}
}

func (l *launcher) launch(ctx context.Context, f *findings, install chrome.Install) {
	if err := l.start(ctx, f, install); err != nil {
		f.report(health.OfFile(err))
		return
	}
	f.stillStarting()
}

func (l *launcher) start(ctx context.Context, f *findings, install chrome.Install) error {
	settings := f.config.Chrome
	// Finding Chrome took a while, and a second launch can kill the first.
	if holder, err := chrome.Holder(settings.Profile); err != nil || holder != nil {
		return err
	}
	if err := l.inspectLogins(ctx, settings.Profile); err != nil {
		return err
	}
	folder, err := pinned(settings)
	if err != nil {
		return err
	}
	if err := prepare(settings.Profile, folder); err != nil {
		return err
	}
	launch, err := l.launchOf(install, settings, folder)
	if err != nil {
		return err
	}
	if !f.state.SigningIn {
		launch.Pipe, launch.Args = pipeOf(l.home), chrome.WithoutPorts(launch.Args, settings.DebugPort)
		if settings.DebugPort != 0 && !chrome.Listening(settings.DebugPort) { // Chrome would take it on another address.
			launch.Port = settings.DebugPort
		}
	}
	l.hold.place(settings)
	l.command, err = launch.Start(ctx)
	l.started, l.present, l.requested = time.Now(), err == nil, false
	slog.Info("starting Chrome", "program", install.Program, "profile", settings.Profile, "pinned", folder)
	return err
}

func (l *launcher) launchOf(install chrome.Install, settings config.Chrome, folder string) (chrome.Launch, error) {
	keychain, err := profile.ReadKeychain(settings.Profile)
	return chrome.Launch{
		Install: install, Profile: settings.Profile, Pinned: folder, Keychain: keychain, Args: settings.Args,
		Headless: l.headless, Log: l.home.Path(config.ChromeLog),
	}, err
}

// prepare readies a profile that no process uses.
func prepare(dir, folder string) error {
	// Chrome would take a stale lock's pid for itself if it were any Chrome's now, and kill it.
	if err := profile.ClearLock(dir); err != nil {
		return err
	}
	if err := profile.Pin(dir, folder); err != nil {
		return err
	}
	// Chrome would write over a corrupt file.
	_, corrupt := profile.Inspect(dir, "")
	for _, path := range corrupt {
		aside, err := profile.MoveAside(path)
		if err != nil {
			return err
		}
		slog.Warn("moved a corrupt file aside", "to", aside)
	}
	return profile.Create(dir)
}
