package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"tabwarden/agent/owner"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
)

// Adopt puts a copy of another profile in place of ours, which it moves aside.
func (s *Supervisor) Adopt(ctx context.Context, source string, keychain profile.Keychain) (done []string, err error) {
	settings, err := s.Home.Config()
	if err != nil {
		return nil, err
	}
	target := settings.Chrome.Profile
	staged, keychain, err := stageCopy(source, target, keychain)
	defer os.RemoveAll(staged) // It is our own unfinished copy, or has been renamed.
	if err != nil {
		return nil, err
	}
	err = s.act(ctx, func() error {
		if err := s.stopChrome(ctx); err != nil {
			return err
		}
		s.launches.requested = s.Mode == Supervising
		if aside, err := profile.MoveAside(target); err == nil {
			done = append(done, "Moved the old profile to "+aside)
		} else if !errors.Is(err, os.ErrNotExist) {
			return err
		}
		done = append(done, fmt.Sprintf("Copied %s to %s, with the %s keychain", source, target, keychain))
		return os.Rename(staged, target)
	})
	return done, err
}

// stageCopy copies a profile to a new folder beside target, and records its keychain mode there.
func stageCopy(source, target string, keychain profile.Keychain) (staged string, _ profile.Keychain, err error) {
	switch _, err := os.Stat(filepath.Join(source, "Default")); {
	case err != nil:
		return "", "", fmt.Errorf("%s is not a Chrome profile: give the folder that has `Default` in it", source)
	case profile.Same(source, target) || strings.HasPrefix(target, source+"/"):
		return "", "", fmt.Errorf("%s is, or holds, the profile in use: set another profile under [chrome] first", source)
	case profile.IsEveryday(target):
		return "", "", fmt.Errorf("%s is your everyday profile: set another profile under [chrome] first", target)
	}
	if err := checkUnused(source); err != nil {
		return "", "", err
	}
	if keychain == "" {
		if keychain, err = profile.DetectKeychain(source, runtime.GOOS); err != nil {
			return "", "", fmt.Errorf("%w: give the mode with --keychain", err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", "", err
	}
	if staged, err = os.MkdirTemp(filepath.Dir(target), filepath.Base(target)+".copying-"); err != nil {
		return "", "", err
	}
	if err := profile.Copy(source, staged); err != nil {
		return staged, "", fmt.Errorf("copying the profile: %w", err)
	}
	return staged, keychain, errors.Join(os.Chmod(staged, 0o700), profile.RecordKeychain(staged, keychain))
}

// recreateProfile restarts Chrome on a new profile. The old one is gone from the disk, so its
// cookies, tabs and owners are carried over from the memory of the Chrome that still runs.
func (s *Supervisor) recreateProfile(ctx context.Context) error {
	var (
		jar   struct{ Cookies []cdp.Object }
		strip owner.Strip
	)
	if err := s.link.browser.Call(ctx, "", "Storage.getCookies", nil, &jar); err != nil {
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
		failures = errors.Join(failures, s.link.browser.Call(ctx, "", "Storage.setCookies", cdp.Object{"cookies": []any{cookie}}, nil))
	}
	for _, tab := range strip.Tabs {
		failures = errors.Join(failures, s.link.tabs.do(ctx, "reopen", tab.URL, tab.Session()))
	}
	return failures
}
