package browser

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

// freeInstalls is how often the extension is installed unasked, each time that Chrome loads the profile.
const freeInstalls = 3

func (s *Browser) checkExtension(ctx context.Context, f *findings) {
	record, corrupt := profile.Inspect(f.config.Chrome.Profile, extension.ID)
	f.corrupt = append(f.corrupt, corrupt...)
	f.extension.Recorded = record.Path != ""
	l, dir := s.link, f.extension.Path
	switch {
	case l != nil && l.misses > 0:
		f.extension.State = s.seen.extension.State
		return
	case l == nil:
		// Chrome's files are all that there is to go by, and the next start puts them right.
		if state, _ := judgeCopy(extension.Copy{Path: record.Path, Enabled: !record.Disabled}, record, dir); f.extension.Recorded && state != "ok" {
			f.extension.State = state
		}
		if s.Mode == Supervising || !f.extension.Recorded {
			return
		}
	default:
		if s.keepExtension(ctx, f, record); f.chrome.Is(model.ChromeStarting) {
			return
		}
	}
	if damaged := extension.Damaged(dir); len(damaged) > 3 {
		f.report(health.ExtensionFiles.With(dir))
	} else if damaged != nil {
		f.report(health.ExtensionFiles.With(strings.Join(damaged, ", ")))
	}
}

// keepExtension reaches the extension in a running Chrome, and installs it if that is due.
func (s *Browser) keepExtension(ctx context.Context, f *findings, record profile.Record) {
	l, dir := s.link, f.extension.Path
	state, problem := s.reachExtension(ctx, record, dir)
	if problem.Code == health.WrongProfile.Code && !l.settled() {
		f.stillStarting()
		return
	}
	// Each new Chrome and each new agent installs it unasked. After that it may be the person's doing.
	if l.installs > 0 && (s.Mode == Supervising || !s.launches.started.IsZero()) && (state != "ok" || extension.Damaged(dir) != nil) {
		l.installs--
		if err := s.reloadExtension(ctx); err != nil {
			slog.Warn("cannot install the extension", "error", err)
		}
		state, problem = s.reachExtension(ctx, profile.Record{}, dir)
	}
	if state == "missing" && l.refusal != nil {
		problem = health.ExtensionRefused.With(l.refusal)
	}
	if f.extension.State = state; state == "ok" {
		l.installs = 0
	} else {
		f.report(problem)
		f.recheckIn(retryEvery)
	}
}

// judgeCopy says what is wrong with Chrome's copy of the extension, short of asking its worker.
func judgeCopy(live extension.Copy, record profile.Record, dir string) (state string, problem health.Problem) {
	switch {
	case live.Path == "" && !record.Disabled:
		return "missing", health.ExtensionMissing.With()
	case !live.Enabled:
		return "disabled", health.ExtensionDisabled.With()
	// Chrome resolves links in the path, and the folder itself may have been deleted.
	case filepath.Base(live.Path) != filepath.Base(dir) || !profile.Same(filepath.Dir(live.Path), filepath.Dir(dir)):
		return "wrong_path", health.ExtensionWrongPath.With(live.Path)
	}
	return "ok", health.Problem{}
}

// reachExtension connects to the worker if it can, and returns the extension's state.
func (s *Browser) reachExtension(ctx context.Context, record profile.Record, dir string) (string, health.Problem) {
	l := s.link
	if l.tabs != nil {
		probe, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		if l.tabs.Ping(probe) != nil && ctx.Err() == nil {
			s.dropTabs()
			if l.windowless(probe) {
				l.installs = freeInstalls // No page is left to start the worker from, and loading it does.
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	live, err := s.findCopy(ctx, record, dir)
	if errors.Is(err, ErrWrongProfile) {
		return "unknown", health.WrongProfile.With(l.pin.Folder)
	}
	state, problem := judgeCopy(live, record, dir)
	if err == nil && live.Enabled && l.tabs == nil {
		// The worker that we reach first may be one that is just stopping.
		if err = s.connectTabs(ctx); err != nil && ctx.Err() == nil {
			err = s.connectTabs(ctx)
		}
	}
	switch refusal, _ := errors.AsType[*cdp.Error](err); {
	case refusal != nil && refusal.Message == "Not allowed":
		return "not_answering", health.DebuggingForbidden.With()
	case errors.Is(err, extension.ErrOutdated):
		return "outdated", health.ExtensionOutdated.With()
	case err != nil:
		return "not_answering", health.ExtensionNotAnswering.With(err)
	}
	return state, problem
}

// findCopy returns the pinned profile's copy of the extension. Chrome lists only those of the last
// used profile, so while that is another, the profile's files and the worker itself must tell.
func (s *Browser) findCopy(ctx context.Context, record profile.Record, dir string) (extension.Copy, error) {
	l := s.link
	listed, err := s.pinnedIsLastUsed(ctx)
	if listed {
		live, err := extension.Find(ctx, l.browser.Conn)
		if last, _ := l.browser.LastUsed(ctx); err != nil || last == l.pin.Context {
			return live, err
		}
	}
	if l.tabs != nil {
		return extension.Copy{Path: dir, Enabled: true}, nil
	} else if err != nil {
		return extension.Copy{}, err
	}
	signs, err := l.inPinned(ctx, "page", "service_worker")
	if err == nil && len(signs) == 0 {
		s.forgetContext()
		err = ErrWrongProfile
	}
	return extension.Copy{Path: dir, Enabled: !record.Disabled}, err
}

func (s *Browser) reloadExtension(ctx context.Context) error {
	dir := s.Home.Path(config.ExtensionDir)
	if s.link == nil {
		return extension.Write(dir)
	}
	s.dropTabs()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return s.withPinnedLastUsed(ctx, func() error {
		err := extension.Load(ctx, s.link.browser.Conn, dir)
		s.link.refusal = nil
		if refusal, refused := errors.AsType[*cdp.Error](err); refused {
			s.link.refusal = refusal
		}
		return err
	})
}

func (s *Browser) connectTabs(ctx context.Context) (err error) {
	tabs := &Tabs{chrome: s.link.browser, profile: s.link.settings.Profile, pin: s.link.pin, forgotten: make(chan struct{})}
	tabs.Worker, err = extension.Connect(ctx, s.link.browser.Conn, tabs.pin.Context)
	if err != nil {
		return err
	}
	tabs.Listen("strip", tabs.hearStrip)
	s.link.tabs = tabs
	go func() {
		defer close(tabs.forgotten)
		<-tabs.Done()
		s.Gateway.ForgetStrip()
		if s.Snapshot.Get().Tabs != nil {
			s.Snapshot.Update(func(snapshot *Snapshot) { snapshot.Tabs, snapshot.Ready = nil, false })
			s.Hint()
		}
	}()
	if s.Mode != Supervising {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.life, startTimeout) // There may be many tabs to put right.
	defer cancel()
	// After a crash, owners are put right before any client sees the strip.
	if err := s.journal.Reconcile(ctx, tabs.Profile(), tabs.BrowserContext(), tabs); err != nil {
		s.dropTabs()
		return err
	}
	err = tabs.follow(ctx, func(strip model.Strip) {
		if s.BeforeStrip != nil {
			s.BeforeStrip(s.Snapshot.Get().Strip, strip)
		}
		s.Gateway.SetStrip(strip, tabs)
		var before model.Strip
		s.Snapshot.Update(func(snapshot *Snapshot) { before, snapshot.Strip, snapshot.Tabs = snapshot.Strip, strip, tabs })
		s.journal.Note(before, strip)
		s.OnStrip(before, strip)
	})
	if err != nil {
		s.dropTabs()
	}
	return err
}

func (s *Browser) dropTabs() {
	if tabs := s.link.tabs; tabs != nil {
		tabs.Worker.Close()
		<-tabs.forgotten
		s.link.tabs = nil
	}
}
