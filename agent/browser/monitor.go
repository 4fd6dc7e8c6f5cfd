package browser

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
)

// Hangs are counted in probes and not in time, because the machine may sleep between two.
const (
	missesUntilFrozen  = 3
	missesUntilRestart = 24
	startTimeout       = 30 * time.Second // for a new Chrome to answer
)

// monitor finds the Chrome that holds the profile, links to it, and keeps probing it.
type monitor struct {
	life     context.Context // of every link
	home     config.Home
	mode     Mode
	gateway  Gateway
	snapshot *latest.Value[Snapshot]
	hint     func()
	launcher *launcher
	strip    *stripFeed

	link *link
	last *link        // the one before, until it is known how its Chrome ended
	lock profile.Lock // as of the last check
}

// link is our hold on one Chrome process that is proven to be ours.
type link struct {
	browser   *chrome.Browser
	process   *chrome.Process
	settings  config.Chrome // those that were in force when we adopted it
	profile   *pinnedProfile
	extension *installer
	close     context.CancelFunc
	misses    int
	stopped   bool // by us
	inUse     bool // some session had a tab in it when it was unlinked
}

// tabs is nil while the extension is out of reach.
func (m *monitor) tabs() *Tabs {
	if m.link == nil {
		return nil
	}
	return m.link.extension.tabs
}

func (m *monitor) check(ctx context.Context, f *findings) {
	f.lock = profile.ReadLock(f.config.Chrome.Profile)
	relocked := f.lock != m.lock
	m.lock = f.lock
	if m.link != nil {
		m.probe(ctx, f, relocked)
	}
	if m.link != nil {
		return
	}
	if profile.IsEveryday(f.config.Chrome.Profile) {
		f.report(health.DefaultProfile.With(f.config.Chrome.Profile))
		return
	}
	m.launcher.hold.resume(f.config.Chrome)
	holder, err := m.findHolder(f.config.Chrome.Profile)
	if err == nil {
		m.noteEnd(f, holder)
	}
	switch {
	case err != nil:
		f.report(health.OfFile(err))
	case holder != nil:
		m.launcher.sawChrome()
		m.launcher.need()
		m.adopt(ctx, f, holder)
	default:
		m.launcher.checkAbsence(ctx, f)
	}
	if m.launcher.looping() {
		f.report(health.ChromeCrashLoop.With(m.launcher.failures))
	}
}

// findHolder spares an unused profile the search through every process. A Chrome that starts there shows by its
// lock, and whatever starts or stops one searches for itself.
func (m *monitor) findHolder(dir string) (*chrome.Process, error) {
	if !m.launcher.present && m.launcher.closed(dir) {
		return nil, nil
	}
	return chrome.Holder(dir)
}

// noteEnd tells a quit from a crash, which leaves the lock, once the last Chrome no longer holds the profile.
func (m *monitor) noteEnd(f *findings, holder *chrome.Process) {
	last := m.last
	if last == nil || holder != nil && holder.PID == last.process.PID {
		return
	}
	m.last = nil
	quit := profile.ReadLock(last.settings.Profile).PID != last.process.PID
	if quit && m.strip.journal != nil {
		m.strip.journal.Clear()
	}
	if quit && m.launcher.staysClosed(last) {
		return
	}
	if cause := last.unplannedEnd(quit); cause != "" && !f.state.Stopped {
		m.snapshot.Update(func(now *Snapshot) { now.Restarts = model.Restarts{Chrome: now.Restarts.Chrome + 1, Cause: cause} })
	}
}

// unplannedEnd says how the link's Chrome ended, or "" if that was asked of us.
func (l *link) unplannedEnd(quit bool) string {
	switch {
	case l.misses >= missesUntilRestart:
		return "froze"
	case l.stopped:
		return ""
	case quit:
		return "quit"
	}
	return "crashed"
}

func describe(state model.ChromeState, p *chrome.Process) model.Chrome {
	return model.Chrome{PID: p.PID, Since: p.Started}.In(state)
}

func pipeOf(home config.Home) chrome.Pipe { return chrome.Pipe(home.Path(config.PipeDir)) }

// adopt links to the Chrome that holds the profile, whoever started it.
func (m *monitor) adopt(ctx context.Context, f *findings, holder *chrome.Process) {
	f.chrome = describe(model.ChromeBlocked, holder)
	f.recheckIn(retryEvery)
	if !holder.Piped && f.state.SigningIn {
		f.chrome, m.launcher.signingIn = f.chrome.In(model.ChromeSigningIn), true
		return
	}
	browser, err := m.connect(ctx, holder)
	young := time.Since(holder.Started) < startTimeout
	switch {
	case err == nil && holder.Proven:
		m.linkTo(f, browser, holder)
		if m.link != nil && m.last == nil { // This Chrome is new to us.
			m.launcher.hold.restoreTabs(ctx, m.link)
		}
		m.launcher.hold.release()
		return
	case !holder.Proven && young || !holder.Alive():
		f.stillStarting()
	case errors.Is(err, chrome.ErrNoPipe):
		m.replacePipeless(ctx, f, holder)
	case err == nil:
		f.report(health.ProfileReplaced.Manual(quitYourself).With(f.config.Chrome.Profile))
	case errors.Is(err, chrome.ErrPipeBusy) && m.mode != Supervising:
		f.chrome = f.chrome.In(model.ChromeUnknown) // A frozen agent has it.
	case chrome.ForbidsDebugging(m.home.Path(config.ChromeLog)):
		f.report(health.DebuggingForbidden.With())
	case young:
		f.stillStarting()
	default:
		m.noteSilence(ctx, f, holder)
	}
	if err == nil {
		browser.Close()
	}
}

// connect reaches a process over the pipe, or fails with chrome.ErrNoPipe if it is not the one that has that.
func (m *monitor) connect(ctx context.Context, holder *chrome.Process) (*chrome.Browser, error) {
	if !holder.Piped {
		return nil, chrome.ErrNoPipe
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	browser, err := pipeOf(m.home).Connect(ctx)
	if err == nil && browser.PID != holder.PID {
		browser.Close()
		return nil, chrome.ErrNoPipe
	}
	return browser, err
}

// replacePipeless restarts a Chrome that nothing can drive, unless we have just started it ourselves.
func (m *monitor) replacePipeless(ctx context.Context, f *findings, holder *chrome.Process) {
	if m.mode != Supervising || !holder.Proven || !m.launcher.started.IsZero() {
		f.report(restartProblem(health.ChromeNoPipe, holder))
		return
	}
	slog.Info("restarting a Chrome that was started without our pipe", "pid", holder.PID)
	if err := holder.Stop(ctx); err != nil {
		slog.Warn("that Chrome has not ended", "error", err)
	}
	m.launcher.startOver()
	f.stillStarting()
}

// noteSilence deals with a Chrome that should have answered by now, and never has.
func (m *monitor) noteSilence(ctx context.Context, f *findings, holder *chrome.Process) {
	m.launcher.unanswered++
	if m.launcher.unanswered < missesUntilFrozen {
		f.stillStarting()
		return
	}
	f.chrome = f.chrome.In(model.ChromeNotAnswering)
	f.report(restartProblem(health.ChromeFrozen, holder))
	if m.launcher.unanswered >= missesUntilRestart && holder.Proven {
		m.restartFrozen(ctx, f)
	}
}

func (m *monitor) restartFrozen(ctx context.Context, f *findings) {
	if m.mode == Supervising && !f.state.Stopped {
		err := m.stop(ctx, f.config.Chrome.Profile)
		slog.Warn("restarting a Chrome that does not answer", "error", err)
	}
}

// restartProblem offers a restart only of a process that is proven to be ours.
func restartProblem(kind health.Kind, holder *chrome.Process) health.Problem {
	if !holder.Proven {
		kind = kind.Manual(quitYourself)
	}
	return kind.With(holder.PID)
}

const quitYourself = "Quit that Chrome. The agent will start it again."

func (m *monitor) linkTo(f *findings, browser *chrome.Browser, process *chrome.Process) {
	if err := browser.CheckVersion(); err != nil {
		browser.Close()
		f.report(health.ChromeTooOld.With(err))
		return
	}
	pin, err := recallPin(m.home, process, f.config.Chrome)
	if err != nil {
		browser.Close()
		f.report(health.OfFile(err))
		return
	}
	ctx, cancel := context.WithCancel(m.life)
	if err := m.gateway.SetChrome(ctx, browser); err != nil {
		cancel()
		browser.Close()
		f.report(health.GatewayUnlinked.With(err))
		return
	}
	context.AfterFunc(ctx, browser.Close)
	go func() {
		<-browser.Done()
		cancel()
		m.hint()
	}()
	shared := &pinnedProfile{
		pin: pin, browser: browser, process: process, settings: f.config.Chrome, since: time.Now(),
		home: m.home, readOnly: m.mode == Observing, launcher: m.launcher,
	}
	installer := &installer{life: m.life, browser: browser, profile: shared, strip: m.strip, dir: f.extension.Path, tries: freeInstalls}
	shared.onReload = installer.startOver
	m.link = &link{browser: browser, process: process, settings: f.config.Chrome, profile: shared, extension: installer, close: cancel}
	m.snapshot.Update(func(snapshot *Snapshot) { snapshot.Conn, snapshot.Strip = browser, model.Strip{} })
	f.chrome = f.chrome.In(model.ChromeRunning)
	f.chrome.Version = browser.Version
	if m.mode == Supervising {
		// On a Mac the shared Chrome has the everyday one's icon, in the Dock and under Cmd+Tab.
		browser.Send("", "Browser.setDockTile", cdp.Object{"badgeLabel": "AI"})
		slog.Info("Chrome is up", "pid", process.PID, "version", browser.Version)
	}
}

func (m *monitor) unlink() {
	if m.link != nil {
		m.link.inUse = len(m.snapshot.Get().Strip.Sessions()) > 0
		m.link.extension.disconnect()
		m.link.close()
		m.link.browser.Close()
		m.link, m.last = nil, m.link
		m.snapshot.Update(func(snapshot *Snapshot) { snapshot.Conn, snapshot.Strip = nil, model.Strip{} })
	}
}

// probe checks the Chrome that we have adopted, and unlinks it if it has gone.
func (m *monitor) probe(ctx context.Context, f *findings, relocked bool) {
	l := m.link
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := l.browser.Call(probe, "", "Browser.getVersion", nil, nil)
	locked := profile.ReadLock(l.settings.Profile).PID == l.process.PID
	gone := err != nil && probe.Err() == nil
	if !gone && !locked && relocked { // A Chrome that is quitting drops its lock some time before it ends.
		gone = l.process.Await(ctx, 500*time.Millisecond)
	}
	if gone {
		m.unlink()
		m.snapshot.Update(func(snapshot *Snapshot) {
			snapshot.Chrome = model.Chrome{KeepRunning: !f.state.Stopped}.In(model.ChromeStarting)
		})
		l.process.Await(ctx, time.Second)
		return
	}
	f.chrome = describe(model.ChromeRunning, l.process)
	f.chrome.Version = l.browser.Version
	if err != nil {
		m.noteMiss(ctx, f)
		return
	}
	l.misses = 0
	m.launcher.sawHealthy()
	port := f.config.Chrome.DebugPort
	switch folder, err := pinned(l.settings); {
	case !locked && profile.Used(l.settings.Profile):
		f.report(health.ProfileReplaced.With(l.settings.Profile))
	case !locked:
		f.report(health.ProfileMissing.With(l.settings.Profile))
	case l.process.Port != port && port != 0 && chrome.Listening(port):
		f.report(health.PortTaken.With(port))
	case !l.settings.StartsLike(f.config.Chrome) || l.process.Port != port || err == nil && folder != l.profile.Folder:
		f.report(health.ChromeOutdated.With())
	}
}

// inDoubt says whether Chrome has missed a probe, but too few for a verdict.
func (m *monitor) inDoubt() bool {
	return m.link != nil && m.link.misses > 0 && m.link.misses < missesUntilFrozen
}

func (m *monitor) noteMiss(ctx context.Context, f *findings) {
	l := m.link
	l.misses++
	f.recheckIn(0)
	if l.misses >= missesUntilFrozen {
		f.chrome = f.chrome.In(model.ChromeNotAnswering)
		f.report(health.ChromeFrozen.With(l.process.PID))
	}
	if l.misses >= missesUntilRestart {
		m.restartFrozen(ctx, f)
	}
}

// stop ends the Chrome that is linked, or else the one on a profile. The next check starts another.
func (m *monitor) stop(ctx context.Context, dir string) error {
	defer m.launcher.startOver()
	if l := m.link; l != nil {
		l.stopped = true
		l.browser.Send("", "Browser.close", nil) // Unlike a signal, this saves the newest cookies.
		if l.misses == 0 {
			l.process.Await(ctx, 10*time.Second)
		}
		m.unlink()
		return l.process.Stop(ctx)
	}
	holder, err := chrome.Holder(dir)
	if holder == nil || profile.IsEveryday(dir) {
		return err
	}
	return holder.Stop(ctx)
}
