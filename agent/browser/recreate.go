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
func (b *Browser) recreateProfile(ctx context.Context) error {
	var (
		jar   struct{ Cookies []cdp.Object }
		strip model.Strip
	)
	if err := b.monitor.link.profile.readCookies(ctx, &jar); err != nil {
		return err
	}
	if tabs := b.monitor.tabs(); tabs != nil {
		strip, _ = tabs.Strip(ctx)
	}
	if err := b.stopChrome(ctx); err != nil {
		return err
	}
	// Whatever Chrome wrote back as it quit is a fragment, and could restore some tabs twice.
	if _, err := profile.MoveAside(b.seen.config.Chrome.Profile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	b.settle(ctx)
	tabs := b.monitor.tabs()
	if tabs == nil {
		return errors.New("the new profile did not start, so the old one's tabs and logins are lost")
	}
	var failures error
	for _, cookie := range jar.Cookies { // One by one, since Chrome refuses a whole list for one bad cookie.
		if cookie["session"] == true {
			delete(cookie, "expires")
		}
		params := cdp.Object{"cookies": []any{cookie}, "browserContextId": tabs.BrowserContext()}
		failures = errors.Join(failures, tabs.chrome.Call(ctx, "", "Storage.setCookies", params, nil))
	}
	for _, tab := range strip.Tabs {
		if tab.Session() == "" && strings.HasPrefix(tab.URL, "data:") {
			continue // It marks the sessions' own window, which the extension makes anew.
		}
		_, err := tabs.Reopen(ctx, tab.URL, tab.Session())
		failures = errors.Join(failures, err)
	}
	return errors.Join(failures, b.keeper().AcceptLoss()) // These cookies are newer than any snapshot's.
}
