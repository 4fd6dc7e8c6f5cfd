package profile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/otiai10/copy"
)

// ourExtension is extension.ID.
const ourExtension = "chhnjimbcfffjnbpdmpphodgjhdmllhp"

// preferencesIn starts a new profile. Chrome restores no tabs after a crash until this file
// exists. It keeps sessions' groups off the bookmarks bar, puts our icon in the toolbar, and
// gives the window a colour, so that it is not taken for the everyday Chrome's.
func preferencesIn(colour uint32) string {
	return fmt.Sprintf(`{
	"auto_pin_new_tab_groups": false,
	"browser": {"theme": {"user_color2": %d, "color_variant2": 3}},
	"extensions": {"pinned_extensions": ["`+ourExtension+`"], "theme": {"id": "user_color_theme_id"}}
}`, int32(colour))
}

// colours are teal, purple, orange, blue, pink, green, brown and red. Yellow marks the sessions' groups.
var colours = []uint32{0xff00897b, 0xff8e24aa, 0xfff4511e, 0xff1e88e5, 0xffd81b60, 0xff7cb342, 0xff6d4c41, 0xffe53935}

// Create makes a profile, or gives one that has lost its preferences the first ones again.
func Create(dir string) error { return create(dir, colours[0]) }

// CreateBeside makes a profile whose colour is neither Create's nor that of the others, for as long as the colours last.
func CreateBeside(dir string, others []string) error {
	type preferences struct {
		Browser struct {
			Theme struct {
				Colour int32 `json:"user_color2"`
			}
		}
	}
	free := slices.Clone(colours[1:])
	for _, other := range others {
		taken := uint32(peek[preferences](filepath.Join(Inner(other), "Preferences")).Browser.Theme.Colour)
		free = slices.DeleteFunc(free, func(colour uint32) bool { return colour == taken })
	}
	return create(dir, append(free, colours[1+len(others)%(len(colours)-1)])[0])
}

func create(dir string, colour uint32) error {
	inner := Inner(dir)
	preferences := filepath.Join(inner, "Preferences")
	if fileExists(preferences) || Used(dir) && !fileExists(inner) {
		return nil
	}
	if err := os.MkdirAll(inner, 0o700); err != nil {
		return err
	}
	return os.WriteFile(preferences, []byte(preferencesIn(colour)), 0o600)
}

// Used says whether a Chrome has ever started on this folder. A running Chrome writes some files
// back into a folder that has been deleted, but this one only when it starts.
func Used(dir string) bool { return fileExists(filepath.Join(dir, "Last Version")) }

// IsEveryday says whether a folder is where some Chrome keeps the person's default profile, or is
// directly inside there, like the "Profile Path" that chrome://version shows.
func IsEveryday(dir string) bool {
	root, err := os.UserConfigDir()
	return err == nil && slices.ContainsFunc(everydayFolders, func(name string) bool {
		everyday := filepath.Join(root, name)
		return Same(dir, everyday) || Same(filepath.Dir(filepath.Clean(dir)), everyday)
	})
}

// everydayFolders are in ~/Library/Application Support on macOS, and in ~/.config on Linux.
var everydayFolders = []string{
	"Google/Chrome", "Google/Chrome Beta", "Google/Chrome Dev", "Google/Chrome Canary", "Google/Chrome for Testing", "Chromium",
	"google-chrome", "google-chrome-beta", "google-chrome-unstable", "google-chrome-canary", "google-chrome-for-testing", "chromium",
}

// Same says whether two paths name one folder, which need not exist.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Copy copies a profile without its lock.
func Copy(ctx context.Context, from, to string) error {
	return copy.Copy(from, to, copy.Options{
		Sync: true,
		Skip: func(_ fs.FileInfo, source, _ string) (bool, error) {
			return slices.Contains(lockFiles, filepath.Base(source)), ctx.Err()
		},
	})
}

// MoveAside renames a file or folder to a name that nothing has, and returns that name.
func MoveAside(path string) (string, error) {
	stem := path + ".aside-" + time.Now().Format("20060102-150405")
	for aside, n := stem, 2; ; aside, n = fmt.Sprintf("%s-%d", stem, n), n+1 {
		switch _, err := os.Lstat(aside); {
		case errors.Is(err, fs.ErrNotExist):
			return aside, os.Rename(path, aside)
		case err != nil:
			return "", err
		}
	}
}
