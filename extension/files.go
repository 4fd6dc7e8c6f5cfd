// Package extension holds the Chrome extension's source, and is the client of its service worker.
package extension

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/renameio/v2"

	"tabwarden/assets"
)

// ID follows from the key in the manifest, so it is the same in every folder.
const ID = "chhnjimbcfffjnbpdmpphodgjhdmllhp"

//go:embed src
var source embed.FS

// bundle returns the extension's files by name, and their digest. The manifest and the worker's code
// carry the digest, so that a running copy can say which release each is from.
var bundle = sync.OnceValues(func() (map[string][]byte, string) {
	files := map[string][]byte{}
	code, _ := fs.Sub(source, "src") // All of this is embedded, and cannot fail.
	for _, folder := range []fs.FS{code, assets.ExtensionIcons} {
		_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				files[name], _ = fs.ReadFile(folder, name)
			}
			return nil
		})
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%s %d %s", name, len(files[name]), files[name])
	}
	digest := hex.EncodeToString(hash.Sum(nil)[:6])
	for _, name := range []string{"manifest.json", "commands.js"} {
		files[name] = bytes.Replace(files[name], []byte("{digest}"), []byte(digest), 1)
	}
	return files, digest
})

// Damaged lists the files that are missing from a folder, or differ from this release's.
func Damaged(dir string) []string {
	files, _ := bundle()
	var damaged []string
	var have bytes.Buffer // One serves for all, since an idle agent does this every few seconds.
	for name, want := range files {
		have.Reset()
		if file, err := os.Open(filepath.Join(dir, name)); err == nil {
			_, _ = have.ReadFrom(file) // What cannot be read differs.
			_ = file.Close()
		}
		if !bytes.Equal(have.Bytes(), want) {
			damaged = append(damaged, name)
		}
	}
	slices.Sort(damaged)
	return damaged
}

// Write puts this release's files in a folder.
func Write(dir string) error {
	files, _ := bundle()
	for _, name := range Damaged(dir) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := renameio.WriteFile(path, files[name], 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Folders lists the folders that hold the extension's files, once they are written to dir.
func Folders(dir string) (folders []string) {
	files, _ := bundle()
	for name := range files {
		folders = append(folders, filepath.Join(dir, filepath.Dir(name)))
	}
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}
