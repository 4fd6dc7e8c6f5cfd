// Package recent bounds the folders in which chats leave a file each.
package recent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Folder is the path of a private folder that keeps only its newest files.
type Folder string

// File is the path of the file for a key, which may be any text.
func (f Folder) File(key string) string {
	return filepath.Join(string(f), fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(key))))
}

// MakeRoom makes the folder, and once it has twice the files that it must keep, removes the older half.
func (f Folder) MakeRoom(keep int) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if len(entries) < 2*keep {
		return err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // Another process may be removing it.
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), keep):] {
		err = errors.Join(err, os.RemoveAll(filepath.Join(string(f), old.Name())))
	}
	return err
}
