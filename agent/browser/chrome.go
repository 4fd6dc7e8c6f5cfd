package browser

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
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

// link is our hold on one Chrome process that is proven to be ours.
type link struct {
	browser  *chrome.Browser
	process  *chrome.Process
	settings config.Chrome // those that were in force when we adopted it
	close    context.CancelFunc
	since    time.Time
	misses   int
	stopped  bool // by us

	pin      pin
	stranger string // the context of another profile that was used last

	installs int   // tries that are left to install the extension unasked
	refusal  error // why the last try failed
	tabs     *Tabs
}

func (s *Browser) checkChrome(ctx context.Context, f *findings) {
	f.lock = profile.ReadLock(f.config.Chrome.Profile)
	if s.link != nil && s.checkLink(ctx, f) {
		return
	}
	if profile.IsEveryday(f.config.Chrome.Profile) {
		f.report(health.DefaultProfile.With(f.config.Chrome.Profile))
		return
	}
	s.resumeHold(f.config.Chrome)
	holder, err := chrome.Holder(f.config.Chrome.Profile)
	if err == nil {
		s.noteEnd(holder)
	}
	switch {
	case err != nil:
		f.report(health.OfFile(err))
	case holder != nil:
		s.launches.sawChrome()
		s.adopt(ctx, f, holder)
	default:
		s.checkAbsence(ctx, f)
	}
	if s.launches.looping() {
		f.report(health.ChromeCrashLoop.With(s.launches.failures))
	}
}

// noteEnd tells a quit from a crash, which leaves the lock, once the last Chrome no longer holds the profile.
func (s *Browser) noteEnd(holder *chrome.Process) {
	last := s.last
	if last == nil || holder != nil && holder.PID == last.process.PID {
		return
	}
	s.last = nil
	quit := profile.ReadLock(last.settings.Profile).PID != last.process.PID
	if quit && s.journal != nil {
		s.journal.Clear()
	}
	if cause := last.unplannedEnd(quit); cause != "" && !s.Settings.Current.Get().State.Stopped {
		s.Snapshot.Update(func(now *Snapshot) { now.Restarts = model.Restarts{Chrome: now.Restarts.Chrome + 1, Cause: cause} })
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

func (s *Browser) pipe() chrome.Pipe { return chrome.Pipe(s.Home.Path(config.PipeDir)) }

// adopt links to the Chrome that holds the profile, whoever started it.
func (s *Browser) adopt(ctx context.Context, f *findings, holder *chrome.Process) {
	f.chrome = describe(model.ChromeBlocked, holder)
	f.recheckIn(retryEvery)
	if !holder.Piped && f.state.SigningIn {
		f.chrome, s.launches.signingIn = f.chrome.In(model.ChromeSigningIn), true
		return
	}
	browser, err := s.connect(ctx, holder)
	young := time.Since(holder.Started) < startTimeout
	switch {
	case err == nil && holder.Proven:
		s.linkTo(f, browser, holder)
		s.restoreTabs(ctx)
		return
	case !holder.Proven && young || !holder.Alive():
		f.stillStarting()
	case errors.Is(err, chrome.ErrNoPipe):
		s.replacePipeless(ctx, f, holder)
	case err == nil:
		f.report(health.ProfileReplaced.Manual(quitYourself).With(f.config.Chrome.Profile))
	case errors.Is(err, chrome.ErrPipeBusy) && s.Mode != Supervising:
		f.chrome = f.chrome.In(model.ChromeUnknown) // A frozen agent has it.
	case chrome.ForbidsDebugging(s.Home.Path(config.ChromeLog)):
		f.report(health.DebuggingForbidden.With())
	case young:
		f.stillStarting()
	default:
		s.noteSilence(ctx, f, holder)
	}
	if err == nil {
		browser.Close()
	}
}

// connect reaches a process over the pipe, or fails with chrome.ErrNoPipe if it is not the one that has that.
func (s *Browser) connect(ctx context.Context, holder *chrome.Process) (*chrome.Browser, error) {
	if !holder.Piped {
		return nil, chrome.ErrNoPipe
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	browser, err := s.pipe().Connect(ctx)
	if err == nil && browser.PID != holder.PID {
		browser.Close()
		return nil, chrome.ErrNoPipe
	}
	return browser, err
}

// replacePipeless restarts a Chrome that nothing can drive, unless we have just started it ourselves.
func (s *Browser) replacePipeless(ctx context.Context, f *findings, holder *chrome.Process) {
	if s.Mode != Supervising || !holder.Proven || !s.launches.started.IsZero() {
		f.report(restartProblem(health.ChromeNoPipe, holder))
		return
	}
	slog.Info("restarting a Chrome that was started without our pipe", "pid", holder.PID)
	if err := holder.Stop(ctx); err != nil {
		slog.Warn("that Chrome has not ended", "error", err)
	}
	s.launches.startOver()
	f.stillStarting()
}

// noteSilence deals with a Chrome that should have answered by now, and never has.
func (s *Browser) noteSilence(ctx context.Context, f *findings, holder *chrome.Process) {
	s.launches.unanswered++
	if s.launches.unanswered < missesUntilFrozen {
		f.stillStarting()
		return
	}
	f.chrome = f.chrome.In(model.ChromeNotAnswering)
	f.report(restartProblem(health.ChromeFrozen, holder))
	if s.launches.unanswered >= missesUntilRestart && holder.Proven {
		s.restartFrozen(ctx, f)
	}
}

func (s *Browser) restartFrozen(ctx context.Context, f *findings) {
	if s.Mode == Supervising && !f.state.Stopped {
		slog.Warn("restarting a Chrome that does not answer", "error", s.stopChrome(ctx))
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

func (s *Browser) linkTo(f *findings, browser *chrome.Browser, process *chrome.Process) {
	if err := browser.CheckVersion(); err != nil {
		browser.Close()
		f.report(health.ChromeTooOld.With(err))
		return
	}
	pin, err := s.recallPin(process, f.config.Chrome)
	if err != nil {
		browser.Close()
		f.report(health.OfFile(err))
		return
	}
	ctx, cancel := context.WithCancel(s.life)
	if err := s.Gateway.SetChrome(ctx, browser); err != nil {
		cancel()
		browser.Close()
		f.report(health.GatewayUnlinked.With(err))
		return
	}
	context.AfterFunc(ctx, browser.Close)
	go func() {
		<-browser.Done()
		cancel()
		s.Hint()
	}()
	s.link = &link{browser: browser, process: process, settings: f.config.Chrome, close: cancel, since: time.Now(), pin: pin, installs: freeInstalls}
	s.Snapshot.Update(func(snapshot *Snapshot) { snapshot.Conn, snapshot.Strip = browser, model.Strip{} })
	f.chrome = f.chrome.In(model.ChromeRunning)
	f.chrome.Version = browser.Version
	if s.Mode == Supervising {
		// On a Mac the shared Chrome has the everyday one's icon, in the Dock and under Cmd+Tab.
		browser.Send("", "Browser.setDockTile", cdp.Object{"badgeLabel": "AI"})
		slog.Info("Chrome is up", "pid", process.PID, "version", browser.Version)
	}
}

func (s *Browser) unlink() {
	if s.link != nil {
		s.dropTabs()
		s.link.close()
		s.link.browser.Close()
		s.link, s.last = nil, s.link
		s.Snapshot.Update(func(snapshot *Snapshot) { snapshot.Conn, snapshot.Strip = nil, model.Strip{} })
	}
}

// checkLink probes the Chrome that we have adopted, and says whether we still have it.
func (s *Browser) checkLink(ctx context.Context, f *findings) bool {
	l := s.link
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := l.browser.Call(probe, "", "Browser.getVersion", nil, nil)
	locked := profile.ReadLock(l.settings.Profile).PID == l.process.PID
	// A Chrome that is quitting drops its lock some time before it ends.
	if err != nil && probe.Err() == nil || !locked && s.seen.lock != f.lock && l.process.Await(ctx, 500*time.Millisecond) {
		s.unlink()
		s.Snapshot.Update(func(snapshot *Snapshot) {
			snapshot.Chrome = model.Chrome{KeepRunning: !f.state.Stopped}.In(model.ChromeStarting)
		})
		l.process.Await(ctx, time.Second)
		return false
	}
	f.chrome = describe(model.ChromeRunning, l.process)
	f.chrome.Version = l.browser.Version
	if err != nil {
		return s.noteMiss(ctx, f)
	}
	l.misses = 0
	s.launches.sawHealthy()
	port := f.config.Chrome.DebugPort
	switch folder, err := pinned(l.settings); {
	case !locked && profile.Used(l.settings.Profile):
		f.report(health.ProfileReplaced.With(l.settings.Profile))
	case !locked:
		f.report(health.ProfileMissing.With(l.settings.Profile))
	case l.process.Port != port && port != 0 && chrome.Listening(port):
		f.report(health.PortTaken.With(port))
	case !l.settings.StartsLike(f.config.Chrome) || l.process.Port != port || err == nil && folder != l.pin.Folder:
		f.report(health.ChromeOutdated.With())
	}
	return true
}

func (s *Browser) noteMiss(ctx context.Context, f *findings) (linked bool) {
	l := s.link
	l.misses++
	f.recheckIn(0)
	if l.misses >= missesUntilFrozen {
		f.chrome = f.chrome.In(model.ChromeNotAnswering)
		f.report(health.ChromeFrozen.With(l.process.PID))
	}
	if l.misses >= missesUntilRestart {
		s.restartFrozen(ctx, f)
	}
	return s.link != nil
}

// stopChrome ends the Chrome on the profile, if there is one. The next check starts another.
func (s *Browser) stopChrome(ctx context.Context) error {
	defer s.launches.startOver()
	if l := s.link; l != nil {
		l.stopped = true
		l.browser.Send("", "Browser.close", nil) // Unlike a signal, this saves the newest cookies.
		if l.misses == 0 {
			l.process.Await(ctx, 10*time.Second)
		}
		s.unlink()
		return l.process.Stop(ctx)
	}
	holder, err := chrome.Holder(s.seen.config.Chrome.Profile)
	if holder == nil || profile.IsEveryday(s.seen.config.Chrome.Profile) {
		return err
	}
	return holder.Stop(ctx)
}
