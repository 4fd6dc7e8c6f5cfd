package hidden

import (
	"errors"
	"os"
	"path/filepath"
	"tabwarden/chrome/profile"
	"testing"
)

func TestThePersonsKeysAreClosedAndTheirDocumentsAreNot(t *testing.T) {
	home := t.TempDir()
	want := map[string]bool{
		".ssh/id_ed25519": false, ".claude.json": false, "Library/Application Support/Google/Chrome/Default/Cookies": false,
		".claude/settings.json": false, ".claude/worktrees/other/a": false, ".config/ours/state.json": false, "dotfiles/aws/credentials": false,
		".claude/worktrees/shop/a": true, "Library/Caches/output/a": true, "Library/Mobile Documents/a": true, "Library/CloudStorage/Drive/a": true,
		"shop/a": true, "shop/.github/a": true,
	}
	for path := range want {
		path = filepath.Join(home, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for link, to := range map[string]string{".aws": "dotfiles/aws", ".here": ".", "key": ".ssh/id_ed25519", ".claude/worktrees/shop/key": "../../../.ssh"} {
		if err := os.Symlink(to, filepath.Join(home, link)); err != nil {
			t.Fatal(err)
		}
	}
	want["key"], want[".claude/worktrees/shop/key/id_ed25519"], want["shop/../.ssh/id_ed25519"] = false, false, false
	open := []string{home, home + "/.ssh", home + "/.claude/worktrees/shop", home + "/Library/Caches/output", home + "/.config/ours"}
	folders := append(Folders{{Path: home + "/.config/ours", What: "our home"}}, Personal(home, open)...)
	for path, open := range want {
		for _, err := range []error{folders.Address("file://" + home + "/" + path), folders.Upload(home + "/" + path)} {
			if (err == nil) != open {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if folders.Upload(home) == nil || folders.Upload(home+"/shop") != nil {
		t.Error("the home must not be uploaded whole, and a project may")
	}
}

func TestAProfileThatWasMovedAsideStaysHidden(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.Mkdir(dir+"/chrome", 0o700), os.Mkdir(dir+"/chrome.notes", 0o700))
	aside, moving := profile.MoveAside(dir + "/chrome")
	if err = errors.Join(err, moving); err != nil {
		t.Fatal(err)
	}
	if folders := WithCopies(dir+"/chrome", "the profile"); folders.Path(aside+"/Cookies") == nil || folders.Path(dir+"/chrome.notes/a") != nil {
		t.Error("just the copy must be hidden")
	}
}
