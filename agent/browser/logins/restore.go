package logins

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabwarden/chrome/profile"
)

// A restore builds a second profile beside the first, and changes no file of that. Renaming it from
// the first of these names to the second decides the restore, which FinishRestore then carries through.
const (
	building = ".restoring"
	built    = ".restored"
)

// Restore gives a profile that no Chrome is using a snapshot's logins, and keeps its tabs and settings.
// It returns where the old profile now is, or "" if there was none.
func (k Keeper) Restore(ctx context.Context, s Snapshot) (aside string, err error) {
	if _, err := k.FinishRestore(); err != nil {
		return "", err
	}
	if err := k.build(ctx, s, k.profile+building); err != nil {
		return "", errors.Join(err, os.RemoveAll(k.profile+building))
	}
	if err := os.Rename(k.profile+building, k.profile+built); err != nil {
		return "", err
	}
	return k.FinishRestore()
}

func (k Keeper) build(ctx context.Context, s Snapshot, to string) error {
	if err := makeEmpty(to); err != nil {
		return err
	}
	replaced := func(path string) bool {
		part, within := strings.CutPrefix(path, s.Inner+"/")
		return within && storeOf(part) != "" && !slices.Contains(s.LeftOut, storeOf(part))
	}
	from, err := filepath.EvalSymlinks(k.profile)
	if err == nil {
		err = copyTree(ctx, from, to, replaced, isCache)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return err
	}
	if err := copyTree(ctx, filepath.Join(s.Path, s.Inner), filepath.Join(to, s.Inner)); err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, 0o700), profile.ClearLock(to), copyKeys(s.Path, to, s.Inner), syncAll(to))
}

// isCache knows Chrome's own caches, which are at the top of the profile or of an inner folder.
func isCache(path string) bool {
	return strings.Count(path, "/") <= 1 && strings.HasSuffix(path, "Cache")
}

// FinishRestore carries through a restore that has been decided, and clears away one that a kill has
// cut short before that. No Chrome may be using the profile.
func (k Keeper) FinishRestore() (aside string, err error) {
	if _, err := os.Lstat(k.profile + built); err != nil {
		_ = os.RemoveAll(k.profile + building) // The next restore meets any error.
		return "", nil
	}
	if exists(k.profile) {
		if aside, err = profile.MoveAside(k.profile); err != nil {
			return "", err
		}
	}
	ended := k.AcceptLoss()
	return aside, errors.Join(ended, os.Rename(k.profile+built, k.profile))
}
