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
	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

// freeInstalls is how often the extension is installed unasked, each time that Chrome loads the profile.
const freeInstalls = 3

func (b *Browser) checkExtension(ctx context.Context, f *findings) {
	record, corrupt := profile.Inspect(f.config.Chrome.Profile, extension.ID)
	f.corrupt = append(f.corrupt, corrupt...)
	f.extension.Recorded = record.Path != ""
	l, dir := b.monitor.link, f.extension.Path
	switch {
	case l != nil && l.misses > 0:
		f.extension.State = b.seen.extension.State
		return
	case l == nil:
		// Chrome's files are all that there is to go by, and the next start puts them right.
		if state, _ := judgeCopy(extension.Copy{Path: record.Path, Enabled: !record.Disabled}, record, dir); f.extension.Recorded && state != "ok" {
			f.extension.State = state
		}
		if b.Mode == Supervising || !f.extension.Recorded {
			return
		}
	default:
		l.extension.keep(ctx, f, record, b.Mode == Supervising || !b.launcher.started.IsZero())
		if f.chrome.Is(model.ChromeStarting) {
			return
		}
	}
	if damaged := extension.Damaged(dir); len(damaged) > 3 {
		f.report(health.ExtensionFiles.With(dir))
	} else if damaged != nil {
		f.report(health.ExtensionFiles.With(strings.Join(damaged, ", ")))
	}
}

func (b *Browser) reloadExtension(ctx context.Context) error {
	if l := b.monitor.link; l != nil {
		return l.extension.reload(ctx)
	}
	return extension.Write(b.Home.Path(config.ExtensionDir))
}

// installer keeps the extension in one running Chrome, and a connection to its worker.
type installer struct {
	life    context.Context
	browser *chrome.Browser
	profile *pinnedProfile
	strip   *stripFeed
	dir     string

	tries   int   // that are left to install it unasked
	refusal error // why the last try failed
	tabs    *Tabs
}

// keep reaches the extension, and with mayInstall installs it if that is due.
func (i *installer) keep(ctx context.Context, f *findings, record profile.Record, mayInstall bool) {
	state, problem := i.reach(ctx, record)
	if problem.Code == health.WrongProfile.Code && !i.profile.settled() {
		f.stillStarting()
		return
	}
	// Each new Chrome and each new agent installs it unasked. After that it may be the person's doing.
	if i.tries > 0 && mayInstall && (state != "ok" || extension.Damaged(i.dir) != nil) {
		i.tries--
		if err := i.reload(ctx); err != nil {
			slog.Warn("cannot install the extension", "error", err)
		}
		state, problem = i.reach(ctx, profile.Record{})
	}
	if state == "missing" && i.refusal != nil {
		problem = health.ExtensionRefused.With(i.refusal)
	}
	f.extension.State = state
	if state == "ok" {
		i.tries = 0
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

// reach connects to the worker if it can, and returns the extension's state.
func (i *installer) reach(ctx context.Context, record profile.Record) (string, health.Problem) {
	if i.tabs != nil {
		probe, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		err := i.tabs.Ping(probe)
		if err != nil && ctx.Err() == nil {
			i.disconnect()
			if i.profile.windowless(probe) {
				i.tries = freeInstalls // No page is left to start the worker from, and loading it does.
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	live, err := i.findCopy(ctx, record)
	if errors.Is(err, ErrWrongProfile) {
		return "unknown", health.WrongProfile.With(i.profile.Folder)
	}
	state, problem := judgeCopy(live, record, i.dir)
	if err == nil && live.Enabled && i.tabs == nil {
		// The worker that we reach first may be one that is just stopping.
		err = i.connect(ctx)
		if err != nil && ctx.Err() == nil {
			err = i.connect(ctx)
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
func (i *installer) findCopy(ctx context.Context, record profile.Record) (extension.Copy, error) {
	listed, err := i.profile.isLastUsed(ctx)
	if listed {
		live, err := extension.Find(ctx, i.browser.Conn)
		if last, _ := i.browser.LastUsed(ctx); err != nil || last == i.profile.Context {
			return live, err
		}
	}
	if i.tabs != nil {
		return extension.Copy{Path: i.dir, Enabled: true}, nil
	} else if err != nil {
		return extension.Copy{}, err
	}
	signs, err := i.profile.targets(ctx, "page", "service_worker")
	if err == nil && len(signs) == 0 {
		i.profile.forgetContext()
		err = ErrWrongProfile
	}
	return extension.Copy{Path: i.dir, Enabled: !record.Disabled}, err
}

func (i *installer) reload(ctx context.Context) error {
	i.disconnect()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return i.profile.asLastUsed(ctx, func() error {
		err := extension.Load(ctx, i.browser.Conn, i.dir)
		i.refusal = nil
		if refusal, refused := errors.AsType[*cdp.Error](err); refused {
			i.refusal = refusal
		}
		return err
	})
}

// connect reaches the worker, and has its strip followed.
func (i *installer) connect(ctx context.Context) error {
	worker, err := extension.Connect(ctx, i.browser.Conn, i.profile.Context)
	if err != nil {
		return err
	}
	i.tabs = &Tabs{Worker: worker, chrome: i.browser, profile: i.profile.settings.Profile, pin: i.profile.pin, forgotten: make(chan struct{})}
	err = i.strip.follow(i.life, i.tabs)
	if err != nil {
		i.disconnect()
	}
	return err
}

func (i *installer) disconnect() {
	if i.tabs != nil {
		i.tabs.Worker.Close()
		<-i.tabs.forgotten
		i.tabs = nil
	}
}

// startOver is for a profile that Chrome has loaded or unloaded.
func (i *installer) startOver() {
	i.disconnect()
	i.tries = freeInstalls
}

// firstWorker installs the extension in a Chrome that has no window yet, unless the person has, and connects to it.
func (i *installer) firstWorker(ctx context.Context) (*extension.Worker, error) {
	live, err := extension.Find(ctx, i.browser.Conn)
	if state, _ := judgeCopy(live, profile.Record{}, i.dir); err == nil && (state != "ok" || extension.Damaged(i.dir) != nil) {
		err = extension.Load(ctx, i.browser.Conn, i.dir)
	}
	if err != nil {
		return nil, err
	}
	worker, err := extension.Connect(ctx, i.browser.Conn, "")
	if !errors.Is(err, extension.ErrOutdated) {
		return worker, err
	}
	// Chrome had another release's worker in its cache, and a reload replaces that.
	if err := extension.Load(ctx, i.browser.Conn, i.dir); err != nil {
		return nil, err
	}
	worker, err = extension.Connect(ctx, i.browser.Conn, "")
	if err != nil && ctx.Err() == nil { // That may have been the one that is just stopping.
		return extension.Connect(ctx, i.browser.Conn, "")
	}
	return worker, err
}
