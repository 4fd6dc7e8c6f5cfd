package hidden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tree makes a home, and beside it some folders and links. It returns the folder that holds them all.
func tree(t *testing.T) (root string, folders Folders) {
	t.Helper()
	root = t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range []string{"my home/logs/agent.log", "my home/state.json", "my home2/note", "plain/inner/note", "linked/inner/note", "looped/note"} {
		must(os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o700))
		must(os.WriteFile(filepath.Join(root, file), nil, 0o600))
	}
	for link, target := range map[string]string{
		"alias": "my home", "logs": "my home/logs", "harmless": "plain", "linked/inner/state": "../../my home/state.json",
		"looped/again": ".", "looped/self": "self", "my home/out": "../plain",
	} {
		must(os.Symlink(target, filepath.Join(root, link)))
	}
	// The home is named by a link, as a temporary folder is on a Mac.
	return root, Folders{{Path: root + "/alias", What: "the home"}, {Path: root + "/not yet made", What: "the profile"}}
}

func check(t *testing.T, what string, err error, hidden bool) {
	t.Helper()
	if hidden != (err != nil) || hidden && !strings.Contains(err.Error(), "the home") {
		t.Errorf("%q: got %v, and want hidden to be %v", what, err, hidden)
	}
}

func TestNoPathLeadsIntoAHiddenFolder(t *testing.T) {
	root, folders := tree(t)
	for path, hidden := range map[string]bool{
		"my home": true, "my home/state.json": true, "my home/new/folder": true, "alias/state.json": true, "logs/agent.log": true,
		"logs/../state.json": true, "plain/../my home/": true, "linked/inner/state": true, "my home/out/inner/note": true,
		"": false, "my home2/note": false, "harmless/inner/note": false, "plain/new": false, "looped/self": false,
	} {
		check(t, path, folders.Path(root+"/"+path), hidden)
	}
	if err := folders.Path("plain"); err == nil || !strings.Contains(err.Error(), "absolute") {
		t.Errorf("a relative path: %v", err)
	}
}

func TestAnAddressIsReadAsChromeReadsIt(t *testing.T) {
	root, folders := tree(t)
	for address, hidden := range map[string]bool{
		"file://ROOT/my%20home/state.json": true, "file://ROOT/my home/?q#f": true, " FILE://localhostROOT/%61lias": true,
		"view-source:file://ROOT/alias": true, "fi\nle:ROOT\\alias\\state.json": true, "file://ROOT/plain/%2e%2e/alias/100%": true,
		"file://ROOT/plain/inner/note?/../../../alias": false, "file://ROOT/": false, "https://a.exampleROOT/alias?file:": false, "about:blank": false,
	} {
		check(t, address, folders.Address(strings.Replace(address, "ROOT", root, 1)), hidden)
	}
}

func TestAnUploadHoldsNothingHidden(t *testing.T) {
	root, folders := tree(t)
	for path, hidden := range map[string]bool{
		"": true, "linked": true, "alias/state.json": true,
		"plain": false, "harmless": false, "looped": false, "linked/inner/note": false, "missing": false,
	} {
		check(t, path, folders.Upload(root+"/"+path), hidden)
	}
}
