// Package logins keeps snapshots of the files that hold a profile's logins, notices when those are
// lost, and puts a snapshot back.
package logins

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/chrome/profile"
)

const (
	kept         = 7
	every        = 24 * time.Hour
	manifestFile = "snapshot.json"
	takingDir    = "taking"
)

// maxBytes is what one snapshot may hold before sites' databases are left out, largest first.
var maxBytes int64 = 200 << 20

var errNothingYet = errors.New("the profile has no logins yet")

// Snapshot describes a folder that is laid out as a profile is.
type Snapshot struct {
	Version int       `json:"version"`
	ID      int       `json:"id"`
	Time    time.Time `json:"time"`
	Path    string    `json:"path"`
	Inner   string    `json:"inner"` // the name of the pinned folder
	Cookies int       `json:"cookies"`
	Bytes   int64     `json:"bytes"`
	LeftOut []string  `json:"left_out,omitempty"` // sites' databases that were too large, too busy or damaged
	Digest  string    `json:"digest"`
}

// Check fails if the files are not those that were saved.
func (s Snapshot) Check() error {
	digest, _, err := digestOf(s.Path)
	if err == nil && digest != s.Digest {
		err = errors.New("its files have changed since it was taken")
	}
	if err != nil {
		return fmt.Errorf("snapshot %d is damaged: %w", s.ID, err)
	}
	return nil
}

// Keeper has the snapshots of one profile folder. Take, Restore and Disown must not overlap.
type Keeper struct{ dir, profile string }

// KeeperOf returns the keeper of a profile folder's snapshots, which are in the home.
func KeeperOf(home config.Home, folder string) Keeper {
	folder = filepath.Clean(folder)
	name := fmt.Sprintf("%s-%.4x", filepath.Base(folder), sha256.Sum256([]byte(folder)))
	return Keeper{dir: filepath.Join(home.Path(config.SnapshotsDir), name), profile: folder}
}

func (k Keeper) pathOf(id int) string { return filepath.Join(k.dir, strconv.Itoa(id)) }

// List returns the snapshots, newest first. One whose description cannot be read has only an ID and a Path.
func (k Keeper) List() ([]Snapshot, error) {
	entries, err := os.ReadDir(k.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Snapshot
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		var s Snapshot
		if config.ReadJSON(filepath.Join(k.pathOf(id), manifestFile), &s) != nil {
			s = Snapshot{}
		}
		s.ID, s.Path = id, k.pathOf(id)
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b Snapshot) int { return b.ID - a.ID })
	return all, nil
}

// own lists the snapshots that were taken since another profile was last put in the folder.
func (k Keeper) own() ([]Snapshot, error) {
	all, err := k.List()
	disowned := k.disowned()
	return slices.DeleteFunc(all, func(s Snapshot) bool { return s.ID <= disowned }), err
}

// Find returns a snapshot that has passed its check: the one with this id, or with 0 the profile's newest.
func (k Keeper) Find(id int) (Snapshot, error) {
	if id == 0 {
		own, err := k.own()
		if at := slices.IndexFunc(own, func(s Snapshot) bool { return s.Check() == nil }); at >= 0 {
			return own[at], nil
		}
		return Snapshot{}, cmp.Or(err, errors.New("there is no good snapshot of this profile: sign in again, then run `tabwarden backup --accept-loss`"))
	}
	all, err := k.List()
	if at := slices.IndexFunc(all, func(s Snapshot) bool { return s.ID == id }); at >= 0 {
		return all[at], all[at].Check()
	}
	return Snapshot{}, cmp.Or(err, fmt.Errorf("there is no snapshot %d: `tabwarden restore` lists them", id))
}

// TakeIfDue takes the daily snapshot, unless the profile has lost its logins or has no cookie.
func (k Keeper) TakeIfDue(ctx context.Context, now time.Time) error {
	own, err := k.own()
	if err != nil || k.Loss() != "" || len(own) > 0 && now.Sub(own[0].Time).Abs() < every {
		return err
	}
	if _, err := k.take(ctx, now, 1); !errors.Is(err, errNothingYet) {
		return err
	}
	return nil
}

// Take saves what is on disk, whether or not Chrome runs. It drops an old snapshot only for one that has been checked.
func (k Keeper) Take(ctx context.Context) (Snapshot, error) {
	if loss := k.Loss(); loss != "" {
		return Snapshot{}, fmt.Errorf("logins have been lost (%s), and a snapshot would push out a good one: run `tabwarden repair`, or give --accept-loss", loss)
	}
	return k.take(ctx, time.Now(), 0)
}

func (k Keeper) take(ctx context.Context, now time.Time, fewestCookies int) (Snapshot, error) {
	if cookiesIn(profile.Inner(k.profile)) == "" {
		return Snapshot{}, errNothingYet
	}
	all, err := k.List()
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Version: 1, ID: k.disowned() + 1, Time: now}
	if len(all) > 0 {
		s.ID = max(s.ID, all[0].ID+1)
	}
	s.Path = k.pathOf(s.ID)
	taking := filepath.Join(k.dir, takingDir)
	if err := makeEmpty(taking); err != nil {
		return Snapshot{}, err
	}
	defer os.RemoveAll(taking)
	if err := k.fill(ctx, &s, taking); err != nil {
		return Snapshot{}, err
	}
	if s.Cookies < fewestCookies {
		return Snapshot{}, errNothingYet
	}
	if err := os.Rename(taking, s.Path); err != nil {
		return Snapshot{}, err
	}
	return s, prune(all)
}

func (k Keeper) fill(ctx context.Context, s *Snapshot, to string) (err error) {
	if s.Inner, err = profile.Pinned(k.profile); err != nil {
		return err
	}
	from, inner := filepath.Join(k.profile, s.Inner), filepath.Join(to, s.Inner)
	stores, err := storesIn(from)
	if err != nil {
		return err
	}
	var size int64
	for _, store := range stores {
		err := errors.New("it is too large")
		if !store.isSite() || size+store.size <= maxBytes {
			err = store.save(ctx, from, inner)
		}
		switch {
		case err == nil:
			size += store.size
		case !store.isSite() || ctx.Err() != nil:
			return fmt.Errorf("no snapshot was taken, because of %s: %w", filepath.Join(from, store.name), err)
		default:
			slog.Info("left a site's database out of the snapshot", "because", err)
			s.LeftOut = append(s.LeftOut, store.name)
		}
	}
	cookies, err := readCookies(ctx, cookiesIn(inner))
	if err != nil {
		return fmt.Errorf("no snapshot was taken, because of %s: %w", cookiesIn(from), err)
	}
	s.Cookies = len(cookies)
	if err := copyKeys(k.profile, to, s.Inner); err != nil {
		return err
	}
	if s.Digest, s.Bytes, err = digestOf(to); err != nil {
		return err
	}
	if err := syncAll(to); err != nil {
		return err
	}
	return config.WriteJSON(filepath.Join(to, manifestFile), s)
}

// prune makes room for a new snapshot among the earlier ones. Those that are damaged go first.
func prune(earlier []Snapshot) (failures error) {
	good := 1
	for _, s := range earlier {
		if len(earlier) < kept || good < kept && s.Check() == nil {
			good++
			continue
		}
		failures = errors.Join(failures, os.RemoveAll(s.Path))
	}
	return failures
}

// makeEmpty makes a private folder, in place of any that a kill has left.
func makeEmpty(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}
