package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
)

const (
	profileGrace  = 2 * time.Second // for a Chrome that has just answered to open the profile by itself
	windowTimeout = 10 * time.Second
)

// ErrWrongProfile is wrapped by the error about something that is not in the pinned profile.
var ErrWrongProfile = errors.New("not in the shared profile")

// pin is where one Chrome has the pinned profile. It is kept in the home for the next agent, since
// Chrome says which profile a context is only while that profile is the last used.
type pin struct {
	Version int    `json:"version"`
	Chrome  string `json:"chrome"` // its process and when that began
	Folder  string `json:"folder"`
	Context string `json:"context"` // "" until it is proven
}

// pinned names the inner folder of the profile that is shared.
func pinned(settings config.Chrome) (string, error) {
	if folder := chrome.PinnedBy(settings.Args); folder != "" {
		return folder, nil
	}
	return profile.Pinned(settings.Profile)
}

// recallPin returns what is known of a Chrome that has just been adopted.
func (s *Browser) recallPin(process *chrome.Process, settings config.Chrome) (pin, error) {
	var known pin
	id := fmt.Sprint(process.PID, " ", process.Started.UTC().Format("2006-01-02 15:04")) // Linux does not keep the seconds steady.
	if config.ReadJSON(s.Home.Path(config.ChromeFile), &known) == nil && known.Chrome == id {
		return known, nil
	}
	folder, err := pinned(settings)
	return pin{Version: 1, Chrome: id, Folder: folder}, err
}

// pinnedIsLastUsed says whether browser-level calls now reach the pinned profile, and learns its context if so.
func (s *Browser) pinnedIsLastUsed(ctx context.Context) (bool, error) {
	l := s.link
	last, err := l.browser.LastUsed(ctx)
	if err != nil || last == "" || last == l.stranger {
		return false, err
	} else if last == l.pin.Context {
		return true, nil
	}
	folder, err := l.folderOf(ctx, last)
	switch {
	case err != nil && l.windowless(ctx):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("asking which profile is open: %w", err)
	case folder != l.pin.Folder:
		l.stranger = last
		return false, nil
	}
	s.dropTabs()
	l.pin.Context, l.installs = last, freeInstalls
	if s.Mode != Observing {
		// The pin is new if this Chrome was started by a release that had none.
		if err := errors.Join(profile.Pin(l.settings.Profile, folder), config.WriteJSON(s.Home.Path(config.ChromeFile), l.pin)); err != nil {
			slog.Warn("cannot note which profile is shared", "error", err)
		}
	}
	return true, nil
}

// folderOf names the profile of the default context. If Chrome has opened only one, that needs no
// page, which is slow, may be blocked by a policy, and cannot be made while no window is open.
func (l *link) folderOf(ctx context.Context, id string) (string, error) {
	if (l.process.Pinned() == l.pin.Folder || l.settled()) && profile.Alone(l.settings.Profile, l.pin.Folder) {
		return l.pin.Folder, nil
	}
	return l.browser.FolderOf(ctx, id)
}

// settled says whether Chrome has had the time to open its profiles.
func (l *link) settled() bool { return time.Since(l.since) >= profileGrace }

// windowless says whether Chrome is known to have no page in any profile.
func (l *link) windowless(ctx context.Context) bool {
	pages, err := l.browser.Targets(ctx, "page")
	return err == nil && len(pages) == 0
}

// forgetContext notes that the pinned profile has been unloaded, which has taken the extension with it.
func (s *Browser) forgetContext() {
	if l := s.link; l.pin.Context != "" {
		s.dropTabs()
		l.pin.Context, l.installs = "", freeInstalls
	}
}

// inPinned lists the targets of some types that are in the pinned profile.
func (l *link) inPinned(ctx context.Context, kinds ...string) (found []cdp.Target, err error) {
	for _, kind := range kinds {
		targets, err := l.browser.Targets(ctx, kind)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(targets, func(t cdp.Target) bool { return t.Context != l.pin.Context })...)
	}
	return found, nil
}

// withPinnedLastUsed does something that Chrome does only to the last used profile. If that is
// another, or none, a blank window of the pinned one is open meanwhile.
func (s *Browser) withPinnedLastUsed(ctx context.Context, do func() error) error {
	if ready, err := s.pinnedIsLastUsed(ctx); err != nil {
		return err
	} else if ready {
		return do()
	}
	l := s.link
	before, err := l.browser.Targets(ctx, "page")
	if err != nil {
		return err
	}
	install, err := chrome.Find(ctx, l.settings.Path)
	if err != nil {
		return err
	}
	launch, err := s.launchOf(install, l.settings, l.pin.Folder)
	if err == nil {
		err = launch.OpenWindow()
	}
	if err != nil {
		return err
	}
	defer l.closeBlankWindow(ctx, before)
	wait, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	for tick := time.Tick(startingEvery); wait.Err() == nil; <-tick {
		if ready, _ := s.pinnedIsLastUsed(wait); ready {
			return do()
		}
	}
	return fmt.Errorf("no window of profile %q came to the front", l.pin.Folder)
}

// closeBlankWindow closes the page that was opened for us, unless it is all that keeps the profile loaded.
func (l *link) closeBlankWindow(ctx context.Context, before []cdp.Target) {
	pages, _ := l.inPinned(ctx, "page")
	at := slices.IndexFunc(pages, func(page cdp.Target) bool {
		return page.URL == "about:blank" && !slices.ContainsFunc(before, func(old cdp.Target) bool { return old.ID == page.ID })
	})
	if at >= 0 && len(pages) > 1 {
		l.browser.Send("", "Target.closeTarget", cdp.Object{"targetId": pages[at].ID})
	}
}

// Profile is the path of the pinned profile's inner folder.
func (t *Tabs) Profile() string { return filepath.Join(t.profile, t.pin.Folder) }

// BrowserContext is the id of the pinned profile's context, which has the extension and every tab of the strip.
func (t *Tabs) BrowserContext() string { return t.pin.Context }

// ProveProfile asks Chrome whether the extension's worker and some other targets are in the pinned profile.
func (t *Tabs) ProveProfile(ctx context.Context, targets ...string) error {
	for i, target := range append([]string{t.Target()}, targets...) {
		switch in, err := t.chrome.ContextOf(ctx, target); {
		case err != nil:
			return err
		case in != t.pin.Context && i == 0:
			return fmt.Errorf("the extension is %w, %q", ErrWrongProfile, t.pin.Folder)
		case in != t.pin.Context:
			return fmt.Errorf("the tab is %w, %q", ErrWrongProfile, t.pin.Folder)
		}
	}
	return nil
}
