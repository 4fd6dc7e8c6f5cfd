package browser

import (
	"context"
	"os"
	"strings"
	"testing"

	"tabwarden/agent/model/health"
	"tabwarden/chrome/profile"
)

func TestStagingLeavesAWholeCopyOrNothing(t *testing.T) {
	source, home := t.TempDir(), t.TempDir()
	write(t, source+"/Local State", `{"profile": {"last_used": "Profile 1"}}`)
	write(t, source+"/Profile 1/Preferences", "{}")
	write(t, source+"/Profile 2/Preferences", "{}")
	for from, want := range map[string]string{source: "Profile 1", source + "/Profile 2": "Profile 2"} {
		staged, err := Stage(t.Context(), from, home+"/my-profile", "")
		must(t, err)
		if got, _ := profile.Pinned(staged.Path); got != want || !strings.HasPrefix(staged.Path, home+"/my-profile"+copied) {
			t.Errorf("%s: %q is pinned in %s", from, got, staged.Path)
		}
		staged.Discard()
	}

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Stage(interrupted, source, home+"/my-profile", ""); err == nil {
		t.Error("the copying went on")
	}
	write(t, source+"/Profile 1/Cookies", "not a database, whatever its name says")
	if _, err := Stage(t.Context(), source, home+"/my-profile", ""); err == nil || !strings.Contains(err.Error(), "--keychain") {
		t.Errorf("got %v", err)
	}
	left, _ := os.ReadDir(home)
	if original, _ := os.ReadDir(source); len(left) != 0 || len(original) != 3 {
		t.Errorf("left %v in the home, and %v in the source", left, original)
	}
}

func TestOnlyTheEverydayFolderNeedsFullDiskAccess(t *testing.T) {
	root, err := os.UserConfigDir()
	must(t, err)
	for source, want := range map[string]string{root + "/Google/Chrome/Default": "Full Disk Access", "/Documents/profile": "Files & Folders"} {
		got := withRemedy(os.ErrPermission, health.PrivacyRefused.With(source), source)
		if !strings.Contains(got.Error(), want) {
			t.Errorf("%s: got %v", source, got)
		}
	}
}
