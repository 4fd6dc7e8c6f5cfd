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

// bundle returns the extension's files by name, and their digest. The manifest carries the digest,
// so that a running copy can say which release it is.
var bundle = sync.OnceValues(func() (map[string][]byte, string) {
	files := map[string][]byte{}
	for folder, pattern := range map[fs.FS]string{source: "src/*", assets.ExtensionIcons: "*"} {
		names, _ := fs.Glob(folder, pattern)
		for _, name := range names {
			files[filepath.Base(name)], _ = fs.ReadFile(folder, name)
		}
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%s %d %s", name, len(files[name]), files[name])
	}
	digest := hex.EncodeToString(hash.Sum(nil)[:6])
	files["manifest.json"] = bytes.Replace(files["manifest.json"], []byte("{digest}"), []byte(digest), 1)
	return files, digest
})

// Damaged lists the files that are missing from a folder, or differ from this release's.
func Damaged(dir string) []string {
	files, _ := bundle()
	var damaged []string
	for name, want := range files {
		if have, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(have, want) {
			damaged = append(damaged, name)
		}
	}
	slices.Sort(damaged)
	return damaged
}

// Write puts this release's files in a folder.
func Write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, _ := bundle()
	for _, name := range Damaged(dir) {
		if err := renameio.WriteFile(filepath.Join(dir, name), files[name], 0o600); err != nil {
			return err
		}
	}
	return nil
}
