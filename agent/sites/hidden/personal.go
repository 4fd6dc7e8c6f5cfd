package hidden

import (
	"os"
	"path/filepath"
	"strings"
)

// kind is how firmly a folder is closed.
type kind int

const (
	sealed   kind = iota // with all that is in it, or is reached through it
	personal             // but for what is exempt within it
	exempt
)

// cloudFolders hold the person's documents, though macOS keeps them in ~/Library.
var cloudFolders = []string{"Library/Mobile Documents", "Library/CloudStorage"}

// Personal lists the hidden files and folders of a user's home, and its Library. Within those, the
// cloud folders stay open, and so does each of open.
func Personal(home string, open []string) (folders Folders) {
	entries, _ := os.ReadDir(home) // Chrome cannot read what we cannot.
	resolved, _ := filepath.EvalSymlinks(home)
	for _, entry := range entries {
		name := entry.Name()
		if name[0] != '.' && name != "Library" {
			continue
		}
		path := filepath.Join(home, name)
		target, _ := filepath.EvalSymlinks(path)
		if holdsHome := strings.HasPrefix(resolved+"/", strings.TrimSuffix(target, "/")+"/"); !holdsHome {
			folders = append(folders, Folder{path, "~/" + name, personal})
		}
	}
	for _, path := range cloudFolders {
		folders = append(folders, Folder{Path: filepath.Join(home, path), kind: exempt})
	}
	for _, path := range open {
		folders = append(folders, Folder{Path: path, kind: exempt})
	}
	return folders
}

func (f Folder) refusal() string {
	if f.kind == personal {
		return f.What + `, which is closed to sessions since programs keep their keys in such places: copy the file elsewhere, or set allow = ["files"]`
	}
	return f.What + ", which no session may use"
}
