package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"tabwarden/agent/model/health"
	"tabwarden/chrome/profile"
)

// A copy is made beside the profile under the first of these names, and gets the second once it is whole.
const (
	copying = ".copying-"
	copied  = ".copied-"
)

// Staged is a whole copy of a profile, ready to take the place of ours.
type Staged struct {
	Path string

	source, target, folder string
	keychain               profile.Keychain
}

func (s Staged) String() string {
	return fmt.Sprintf("Copied %s to %s, with the %s keychain, and pinned %q", s.source, s.target, s.keychain, s.folder)
}

// Discard removes the copy, unless it has been adopted.
func (s Staged) Discard() { _ = os.RemoveAll(s.Path) }

// Stage copies a profile to a new folder beside target, with its keychain mode and its pin on record.
// The source may be one of the inner folders, which is then the pinned one.
func Stage(ctx context.Context, source, target string, keychain profile.Keychain) (Staged, error) {
	s := Staged{source: source, target: target, keychain: keychain}
	err := s.inspect()
	if err == nil {
		err = s.copy(ctx)
	}
	if err == nil {
		return s, nil
	}
	s.Discard()
	return Staged{}, withRemedy(err, health.OfFile(err), source)
}

// withRemedy adds the problem that is behind a failed copy, if it has a name of its own.
func withRemedy(err error, problem health.Problem, source string) error {
	if problem.Code == health.FileUnusable.Code {
		return err
	}
	if problem.Code == health.PrivacyRefused.Code && profile.IsEveryday(source) {
		problem.Fix = "Give your terminal Full Disk Access under System Settings › Privacy & Security, which macOS 27 needs for Chrome's folder, and open it again."
	}
	return fmt.Errorf("%s: %s %s (%w)", problem.Code, problem.Message, problem.Fix, err)
}

func (s *Staged) inspect() (err error) {
	exists := func(names ...string) bool {
		_, err := os.Stat(filepath.Join(s.source, filepath.Join(names...)))
		return err == nil
	}
	if exists("Preferences") && exists("..", "Local State") {
		s.source, s.folder = filepath.Dir(s.source), filepath.Base(s.source)
	} else if s.folder, err = profile.Pinned(s.source); err != nil {
		return err
	}
	switch _, err := os.Stat(filepath.Join(s.source, s.folder)); {
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil:
		return fmt.Errorf("%s is not a Chrome profile: give the folder that has `Default` in it", s.source)
	case profile.Same(s.source, s.target) || strings.HasPrefix(s.target, s.source+"/"):
		return fmt.Errorf("%s is, or holds, the profile in use: set another profile under [chrome] first", s.source)
	case profile.IsEveryday(s.target):
		return fmt.Errorf("%s is your everyday profile: set another profile under [chrome] first", s.target)
	}
	return checkUnused(s.source)
}

func (s *Staged) copy(ctx context.Context) (err error) {
	if err := os.MkdirAll(filepath.Dir(s.target), 0o700); err != nil {
		return err
	}
	if s.Path, err = os.MkdirTemp(filepath.Dir(s.target), filepath.Base(s.target)+copying); err != nil {
		return err
	}
	if err := profile.Copy(ctx, s.source, s.Path); err != nil {
		return fmt.Errorf("copying the profile: %w", err)
	}
	if err := cmp.Or(os.Chmod(s.Path, 0o700), profile.Pin(s.Path, s.folder)); err != nil {
		return err
	}
	if s.keychain == "" {
		if s.keychain, err = profile.DetectKeychain(s.Path, runtime.GOOS); err != nil {
			return fmt.Errorf("%w: give the mode with --keychain", err)
		}
	}
	if err := profile.RecordKeychain(s.Path, s.keychain); err != nil {
		return err
	}
	whole := filepath.Clean(s.target) + copied + s.Path[strings.LastIndexByte(s.Path, '-')+1:]
	if err := os.Rename(s.Path, whole); err != nil {
		return err
	}
	s.Path = whole
	return nil
}

// Adopt puts the copy that Stage has made in place of the profile, which it moves aside.
func (b *Browser) Adopt(ctx context.Context, staged string) (done []string, err error) {
	now := b.Settings.Reload()
	if now.ConfigErr != nil {
		return nil, now.ConfigErr
	}
	target := filepath.Clean(now.Config.Chrome.Profile)
	if rest, found := strings.CutPrefix(staged, target+copied); !found || strings.Contains(rest, "/") {
		return nil, fmt.Errorf("%s is not a copy that was made for %s: run `tabwarden adopt` again", staged, target)
	}
	err = b.act(ctx, func() error {
		if _, err := os.Stat(staged); err != nil {
			return err
		}
		if err := b.stopChrome(ctx); err != nil {
			return err
		}
		b.launcher.requested = b.Mode == Supervising
		if err := b.disownSnapshots(); err != nil {
			return err
		}
		if aside, err := profile.MoveAside(target); err == nil {
			done = append(done, "Moved the old profile to "+aside)
		} else if !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return os.Rename(staged, target)
	})
	return done, err
}
