// Package hidden keeps tabwarden's home and Chrome's profile from sessions. The first holds the secret
// behind every endpoint and the site rules, and the second every cookie. It also keeps the places
// in which the person's other programs keep their keys.
package hidden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"tabwarden/agent/model/web"
)

// Folder is one that no session may read or write.
type Folder struct {
	Path string
	What string // it is, for an error
	kind kind
}

// Folders are compared as files and not by name, so that no link, case or other spelling leads into one.
type Folders []Folder

// backDoors reach a file by its number, or as another process sees it.
var backDoors = Folders{
	{Path: "/proc", What: "the system's view of other programs"}, {Path: "/dev/fd", What: "Chrome's open files"}, {Path: "/.vol", What: "the system's files by number"},
}

// WithCopies is a profile's folder, with those beside it that a restore or a repair has made of it.
func WithCopies(profile, what string) Folders {
	folders := Folders{{Path: profile, What: what}, {Path: profile + ".restoring", What: what}}
	beside, _ := os.ReadDir(filepath.Dir(profile)) // Chrome cannot read what we cannot.
	for _, entry := range beside {
		if strings.HasPrefix(entry.Name(), filepath.Base(profile)+".aside-") {
			folders = append(folders, Folder{Path: filepath.Join(filepath.Dir(profile), entry.Name()), What: what})
		}
	}
	return folders
}

// maxEntries is how many files and folders are looked through in a folder that is uploaded.
const maxEntries = 200_000

// Path fails if a path leads into a hidden folder, or through one. Nothing need be there yet.
func (f Folders) Path(path string) error { return f.open().inside(path) }

// Address is Path for a file: address. Any other passes.
func (f Folders) Address(address string) error {
	if !IsLocal(address) {
		return nil
	}
	path, err := pathOf(address)
	if err != nil {
		return err
	}
	return f.Path(path)
}

// Upload is Path for something that is read whole, and so must hold no hidden folder or link to one.
func (f Folders) Upload(path string) error {
	w := &walk{hidden: f.open(), seen: map[string]bool{}}
	return w.visit(path)
}

// IsLocal says whether Chrome would read an address from the disk.
func IsLocal(address string) bool {
	site, _ := web.SiteOf(address)
	return site == web.Files
}

var (
	fileScheme = regexp.MustCompile(`(?i)file:`)
	escape     = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
)

// pathOf finds the path in a local address as Chrome does, whatever host it names.
func pathOf(address string) (string, error) {
	address = strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(address)
	parsed, err := whatwg.Parse(address[fileScheme.FindStringIndex(address)[0]:])
	if err != nil {
		return "", errors.New("that file: address cannot be read; write it as file:///path")
	}
	return escape.ReplaceAllStringFunc(parsed.Pathname(), func(code string) string {
		value, _ := strconv.ParseUint(code[1:], 16, 8)
		return string([]byte{byte(value)})
	}), nil
}

// found is a hidden folder that exists.
type found struct {
	Folder
	info fs.FileInfo
}

type opened []found

func (f Folders) open() (all opened) {
	for _, folder := range slices.Concat(f, backDoors) {
		if info, err := os.Stat(folder.Path); err == nil {
			all = append(all, found{folder, info})
		}
	}
	return all
}

// inside follows a path step by step, as the system does, and fails at the first that is in a hidden folder.
func (all opened) inside(path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%q is not an absolute path, and Chrome is not in the client's folder", path)
	}
	here := "/"
	for step := range strings.SplitSeq(path, "/") {
		here = filepath.Join(here, step)
		if target, err := filepath.EvalSymlinks(here); err == nil {
			here = target
		}
		for above := here; above != "/"; above = filepath.Dir(above) {
			if folder, is := all.find(above); is && folder.kind == sealed {
				return fmt.Errorf("%s is in %s", path, folder.refusal())
			}
		}
	}
	for above := here; above != "/"; above = filepath.Dir(above) {
		switch folder, is := all.find(above); {
		case is && folder.kind == exempt:
			return nil
		case is:
			return fmt.Errorf("%s is in %s", path, folder.refusal())
		}
	}
	return nil
}

func (all opened) find(path string) (found, bool) {
	info, _ := os.Stat(path) // What cannot be looked at is no folder of ours.
	for _, folder := range all {
		if os.SameFile(info, folder.info) {
			return folder, true
		}
	}
	return found{}, false
}

// walk looks through an upload. It follows links, as Chrome does.
type walk struct {
	hidden  opened
	seen    map[string]bool
	entries int
}

func (w *walk) visit(path string) error {
	if err := w.hidden.inside(path); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && !w.seen[target] {
		return w.list(target)
	}
	return nil
}

// list looks through a folder that is not itself hidden.
func (w *walk) list(path string) error {
	if info, _ := os.Stat(path); info == nil || !info.IsDir() {
		return nil
	}
	w.seen[path] = true
	entries, _ := os.ReadDir(path) // Chrome cannot read what we cannot.
	if w.entries += len(entries); w.entries > maxEntries {
		return fmt.Errorf("the folder has more than %d files, which is the limit: upload a smaller one", maxEntries)
	}
	for _, entry := range entries {
		var err error
		switch inner := filepath.Join(path, entry.Name()); {
		case entry.Type() == fs.ModeSymlink:
			err = w.visit(inner)
		case entry.IsDir() || entry.Name()[0] == '.':
			if folder, is := w.hidden.find(inner); is && folder.kind != exempt {
				return fmt.Errorf("the folder holds, at %s, %s", inner, folder.refusal())
			}
			err = w.list(inner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
