package logins

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/otiai10/copy"

	"tabwarden/chrome/profile"
)

const (
	sitesDir   = "IndexedDB"
	localState = "Local State"
	copyTries  = 10
)

// The stores within a profile's inner folder, beside those in sitesDir.
var (
	cookieStores = []string{"Network/Cookies", "Cookies"}
	otherStores  = []string{"Login Data", "Login Data For Account", "Local Storage", "LocalStorage"}
)

// store is one database, whose files are of use only together.
type store struct {
	name string
	size int64
}

func (s store) isSite() bool { return filepath.Dir(s.name) == sitesDir }

// storeOf names the store that a file or folder is a part of, or is "". Both are within the inner folder.
func storeOf(part string) string {
	for _, suffix := range []string{"-journal", "-wal", "-shm", ".indexeddb.leveldb", ".indexeddb.blob"} {
		part = strings.TrimSuffix(part, suffix)
	}
	if filepath.Dir(part) == sitesDir || slices.Contains(cookieStores, part) || slices.Contains(otherStores, part) {
		return part
	}
	return ""
}

// partsIn lists the files and folders of each store.
func partsIn(inner string) (map[string][]string, error) {
	parts := map[string][]string{}
	for _, dir := range []string{".", "Network", sitesDir} {
		entries, err := os.ReadDir(filepath.Join(inner, dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			part := filepath.Join(dir, entry.Name())
			if name := storeOf(part); name != "" {
				parts[name] = append(parts[name], part)
			}
		}
	}
	return parts, nil
}

// storesIn lists the stores, with the sites' last and by size.
func storesIn(inner string) ([]store, error) {
	parts, err := partsIn(inner)
	var main, sites []store
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		s := store{name: name}
		if _, s.size = stampOf(inner, parts[name]); s.isSite() {
			sites = append(sites, s)
		} else {
			main = append(main, s)
		}
	}
	slices.SortStableFunc(sites, func(a, b store) int { return cmp.Compare(a.size, b.size) })
	return append(main, sites...), err
}

// stampOf is text that changes when a store does, except by an entry at the end of a LevelDB's log.
// Any start of such a log is a state that the database has been in.
func stampOf(inner string, parts []string) (stamp string, size int64) {
	var text strings.Builder
	for _, part := range parts {
		_ = filepath.Walk(filepath.Join(inner, part), func(path string, info fs.FileInfo, err error) error {
			fmt.Fprintln(&text, path, err)
			if err == nil && !info.IsDir() {
				size += info.Size()
				if !strings.HasSuffix(strings.ToLower(path), "log") {
					fmt.Fprintln(&text, info.Size(), info.ModTime().UnixNano())
				}
			}
			return nil
		})
	}
	return text.String(), size
}

// save copies a store and checks the copy. Files that did not change meanwhile are as a crash would
// have left them, which every one of Chrome's databases recovers from.
func (s store) save(ctx context.Context, from, to string) (err error) {
	for range copyTries {
		if err = s.copyOnce(ctx, from, to); !errors.Is(err, errBusy) {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

var errBusy = errors.New("it kept changing while it was copied")

func (s store) copyOnce(ctx context.Context, from, to string) error {
	parts, err := partsIn(from)
	if err != nil {
		return err
	}
	before, _ := stampOf(from, parts[s.name])
	for _, part := range parts[s.name] {
		err = cmp.Or(err, copyTree(ctx, filepath.Join(from, part), filepath.Join(to, part)))
	}
	now, _ := partsIn(from)
	if after, _ := stampOf(from, now[s.name]); after != before {
		err = errBusy
	}
	for _, part := range parts[s.name] {
		if err == nil {
			err = checkDatabases(ctx, filepath.Join(to, part))
		}
	}
	if err != nil {
		for _, part := range parts[s.name] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(to, part)))
		}
	}
	return err
}

// copyTree copies files, folders and links, but for those whose path from the top is one to skip.
func copyTree(ctx context.Context, from, to string, skip ...func(path string) bool) error {
	return copy.Copy(from, to, copy.Options{Skip: func(info fs.FileInfo, source, _ string) (bool, error) {
		path, _ := filepath.Rel(from, source)
		special := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
		return special || slices.ContainsFunc(skip, func(skips func(string) bool) bool { return skips(path) }), ctx.Err()
	}})
}

// copyKeys gives a profile folder another's pin and keychain mode, and its Local State if it has none.
func copyKeys(from, to, inner string) error {
	mode, err := profile.ReadKeychain(from)
	if err != nil {
		return err
	}
	if source, target := filepath.Join(from, localState), filepath.Join(to, localState); exists(source) && !exists(target) {
		err = copy.Copy(source, target)
	}
	return errors.Join(err, profile.RecordKeychain(to, mode), profile.Pin(to, inner))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// eachFile opens the regular files beneath a folder, in the order of their names.
func eachFile(dir string, use func(*os.File) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return use(file)
	})
}

func syncAll(dir string) error { return eachFile(dir, (*os.File).Sync) }

// digestOf sums a snapshot's files and their names.
func digestOf(dir string) (digest string, size int64, err error) {
	sum := sha256.New()
	err = eachFile(dir, func(file *os.File) error {
		name, _ := filepath.Rel(dir, file.Name())
		if name == manifestFile || filepath.Base(name) == ".DS_Store" { // The Finder leaves those wherever it looks.
			return nil
		}
		n, err := io.Copy(sum, file)
		size += n
		fmt.Fprintln(sum, name, n)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), size, err
}
