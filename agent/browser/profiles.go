package browser

import (
	"context"
	"errors"
	"os"
	"strings"

	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
)

// recreateProfile restarts Chrome on a new profile. The old one is gone from the disk, so its
// cookies, tabs and owners are carried over from the memory of the Chrome that still runs.
func (s *Browser) recreateProfile(ctx context.Context) error {
	var (
		jar   struct{ Cookies []cdp.Object }
		strip model.Strip
	)
	if err := s.link.readCookies(ctx, &jar); err != nil {
		return err
	}
	if tabs := s.link.tabs; tabs != nil {
		strip, _ = tabs.Strip(ctx)
	}
	if err := s.stopChrome(ctx); err != nil {
		return err
	}
	// Whatever Chrome wrote back as it quit is a fragment, and could restore some tabs twice.
	if _, err := profile.MoveAside(s.seen.config.Chrome.Profile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if s.settle(ctx); s.link == nil || s.link.tabs == nil {
		return errors.New("the new profile did not start, so the old one's tabs and logins are lost")
	}
	var failures error
	for _, cookie := range jar.Cookies { // One by one, since Chrome refuses a whole list for one bad cookie.
		if cookie["session"] == true {
			delete(cookie, "expires")
		}
		params := cdp.Object{"cookies": []any{cookie}, "browserContextId": s.link.pin.Context}
		failures = errors.Join(failures, s.link.browser.Call(ctx, "", "Storage.setCookies", params, nil))
	}
	for _, tab := range strip.Tabs {
		if tab.Session() == "" && strings.HasPrefix(tab.URL, "data:") {
			continue // It marks the sessions' own window, which the extension makes anew.
		}
		_, err := s.link.tabs.Reopen(ctx, tab.URL, tab.Session())
		failures = errors.Join(failures, err)
	}
	return failures
}

// readCookies reads the pinned profile's cookies, through one of its pages if another was used last.
func (l *link) readCookies(ctx context.Context, jar any) error {
	err := l.browser.Call(ctx, "", "Storage.getCookies", cdp.Object{"browserContextId": l.pin.Context}, jar)
	if err == nil {
		return nil
	}
	pages, _ := l.inPinned(ctx, "page")
	if len(pages) == 0 {
		return err
	}
	session, err := l.browser.Attach(ctx, pages[0].ID)
	if err != nil {
		return err
	}
	defer l.browser.Detach(session)
	return l.browser.Call(ctx, session, "Network.getAllCookies", nil, jar)
}
