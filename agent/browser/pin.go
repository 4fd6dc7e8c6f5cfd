package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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

// pinnedProfile finds the shared profile among those that one Chrome has open, and makes calls reach it.
type pinnedProfile struct {
	pin
	browser  *chrome.Browser
	process  *chrome.Process
	settings config.Chrome
	since    time.Time // when Chrome was linked
	home     config.Home
	readOnly bool
	launcher *launcher
	onReload func() // is called when Chrome has loaded or unloaded the profile

	stranger string // the context of another profile that was used last
}

// pinned names the inner folder of the profile that is shared.
func pinned(settings config.Chrome) (string, error) {
	if folder := chrome.PinnedBy(settings.Args); folder != "" {
		return folder, nil
	}
	return profile.Pinned(settings.Profile)
}

// recallPin returns what is known of a Chrome that has just been adopted.
func recallPin(home config.Home, process *chrome.Process, settings config.Chrome) (pin, error) {
	var known pin
	id := fmt.Sprint(process.PID, " ", process.Started.UTC().Format("2006-01-02 15:04")) // Linux does not keep the seconds steady.
	if config.ReadJSON(home.Path(config.ChromeFile), &known) == nil && known.Chrome == id {
		return known, nil
	}
	folder, err := pinned(settings)
	return pin{Version: 1, Chrome: id, Folder: folder}, err
}

// isLastUsed says whether browser-level calls now reach the pinned profile, and learns its context if so.
func (p *pinnedProfile) isLastUsed(ctx context.Context) (bool, error) {
	last, err := p.browser.LastUsed(ctx)
	if err != nil || last == "" || last == p.stranger {
		return false, err
	} else if last == p.Context {
		return true, nil
	}
	folder, err := p.folderOf(ctx, last)
	switch {
	case err != nil && p.windowless(ctx):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("asking which profile is open: %w", err)
	case folder != p.Folder:
		p.stranger = last
		return false, nil
	}
	p.onReload()
	p.Context = last
	if !p.readOnly {
		// The pin is new if this Chrome was started by a release that had none.
		if err := errors.Join(profile.Pin(p.settings.Profile, folder), config.WriteJSON(p.home.Path(config.ChromeFile), p.pin)); err != nil {
			slog.Warn("cannot note which profile is shared", "error", err)
		}
	}
	return true, nil
}

// folderOf names the profile of the default context. If Chrome has opened only one, that needs no
// page, which is slow, may be blocked by a policy, and cannot be made while no window is open.
func (p *pinnedProfile) folderOf(ctx context.Context, id string) (string, error) {
	if (p.process.Pinned() == p.Folder || p.settled()) && profile.Alone(p.settings.Profile, p.Folder) {
		return p.Folder, nil
	}
	return p.browser.FolderOf(ctx, id)
}

// settled says whether Chrome has had the time to open its profiles.
func (p *pinnedProfile) settled() bool { return time.Since(p.since) >= profileGrace }

// windowless says whether Chrome is known to have no page in any profile.
func (p *pinnedProfile) windowless(ctx context.Context) bool {
	pages, err := p.browser.Targets(ctx, "page")
	return err == nil && len(pages) == 0
}

// forgetContext notes that the pinned profile has been unloaded, which has taken the extension with it.
func (p *pinnedProfile) forgetContext() {
	if p.Context != "" {
		p.onReload()
		p.Context = ""
	}
}

// targets lists the targets of some types that are in the pinned profile.
func (p *pinnedProfile) targets(ctx context.Context, kinds ...string) (found []cdp.Target, err error) {
	for _, kind := range kinds {
		targets, err := p.browser.Targets(ctx, kind)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(targets, func(t cdp.Target) bool { return t.Context != p.Context })...)
	}
	return found, nil
}

// asLastUsed does something that Chrome does only to the last used profile. If that is
// another, or none, a blank window of the pinned one is open meanwhile.
func (p *pinnedProfile) asLastUsed(ctx context.Context, do func() error) error {
	ready, err := p.isLastUsed(ctx)
	if err != nil {
		return err
	}
	if ready {
		return do()
	}
	before, err := p.browser.Targets(ctx, "page")
	if err != nil {
		return err
	}
	install, err := chrome.Find(ctx, p.settings.Path)
	if err != nil {
		return err
	}
	launch, err := p.launcher.launchOf(install, p.settings, p.Folder)
	if err == nil {
		err = launch.OpenWindow()
	}
	if err != nil {
		return err
	}
	defer p.closeBlankWindow(ctx, before)
	wait, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	for tick := time.Tick(startingEvery); wait.Err() == nil; <-tick {
		if ready, _ := p.isLastUsed(wait); ready {
			return do()
		}
	}
	return fmt.Errorf("no window of profile %q came to the front", p.Folder)
}

// closeBlankWindow closes the page that was opened for us, unless it is all that keeps the profile loaded.
func (p *pinnedProfile) closeBlankWindow(ctx context.Context, before []cdp.Target) {
	pages, _ := p.targets(ctx, "page")
	at := slices.IndexFunc(pages, func(page cdp.Target) bool {
		return page.URL == "about:blank" && !slices.ContainsFunc(before, func(old cdp.Target) bool { return old.ID == page.ID })
	})
	if at >= 0 && len(pages) > 1 {
		p.browser.Send("", "Target.closeTarget", cdp.Object{"targetId": pages[at].ID})
	}
}

// readCookies reads the pinned profile's cookies, through one of its pages if another was used last.
func (p *pinnedProfile) readCookies(ctx context.Context, jar any) error {
	err := p.browser.Call(ctx, "", "Storage.getCookies", cdp.Object{"browserContextId": p.Context}, jar)
	if err == nil {
		return nil
	}
	pages, _ := p.targets(ctx, "page")
	if len(pages) == 0 {
		return err
	}
	session, err := p.browser.Attach(ctx, pages[0].ID)
	if err != nil {
		return err
	}
	defer p.browser.Detach(session)
	return p.browser.Call(ctx, session, "Network.getAllCookies", nil, jar)
}
