package logins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"

	"tabwarden/agent/model/health"
	"tabwarden/chrome/profile"
)

// A loss is looked for only as Chrome starts: in the files just before, and in its cookies just
// after. Whatever a person or a site removes while Chrome runs is on purpose.

const (
	lostFile     = "lost"     // says how, until the logins are restored or the loss is accepted
	disownedFile = "disowned" // has the id of the last snapshot of an earlier profile in the same folder
	checkingDir  = "checking"
	// fewestSites is how many must lose their cookies at once, since a restored tab's site may sign out.
	fewestSites = 3
)

func (k Keeper) readNote(name string) string {
	text, _ := os.ReadFile(filepath.Join(k.dir, name))
	return string(text)
}

func (k Keeper) writeNote(name, text string) error {
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(k.dir, name), []byte(text), 0o600)
}

// Loss says how logins were lost, or is "".
func (k Keeper) Loss() string { return k.readNote(lostFile) }

// AcceptLoss ends a loss without a restore.
func (k Keeper) AcceptLoss() error { return os.RemoveAll(filepath.Join(k.dir, lostFile)) }

// Problems lists the loss, if there is one.
func (k Keeper) Problems() []health.Problem {
	loss, kind := k.Loss(), health.LoginsLost
	if loss == "" {
		return nil
	}
	if own, _ := k.own(); len(own) == 0 {
		kind = kind.Manual("There is no snapshot to go back to. Sign in again, then run `tabwarden backup --accept-loss`.")
	}
	return []health.Problem{kind.With(loss)}
}

func (k Keeper) disowned() int {
	id, _ := strconv.Atoi(k.readNote(disownedFile))
	return id
}

// Disown is for a folder that gets another profile on purpose. The snapshots so far stay, but no repair goes back to them.
func (k Keeper) Disown() error {
	all, err := k.List()
	if len(all) > 0 {
		err = k.writeNote(disownedFile, strconv.Itoa(all[0].ID))
	}
	return errors.Join(err, k.AcceptLoss())
}

// Inspect notes any loss that shows in the files of a profile that no Chrome is using. It returns
// the cookies that Chrome should have once it has started.
func (k Keeper) Inspect(ctx context.Context) ([]Cookie, error) {
	own, err := k.own()
	if err != nil {
		return nil, err
	}
	if len(own) > 0 && own[0].Cookies > 0 && cookiesIn(filepath.Join(k.profile, own[0].Inner)) == "" {
		return nil, k.writeNote(lostFile, "the file of cookies was missing")
	}
	inner, copies := profile.Inner(k.profile), filepath.Join(k.dir, checkingDir)
	if cookiesIn(inner) == "" {
		return nil, nil
	}
	if err := makeEmpty(copies); err != nil {
		return nil, err
	}
	defer os.RemoveAll(copies)
	for _, name := range slices.Concat(cookieStores, otherStores) {
		if err := inspectStore(ctx, name, inner, copies); errors.Is(err, errDamaged) {
			return nil, k.writeNote(lostFile, fmt.Sprintf("%q was damaged", name))
		} else if err != nil {
			return nil, err
		}
	}
	cookies, err := readCookies(ctx, cookiesIn(copies))
	if errors.Is(err, errDamaged) {
		if len(own) == 0 || own[0].Cookies == 0 { // A Chrome that is killed in its first moments leaves the same.
			return nil, nil
		}
		return nil, k.writeNote(lostFile, "the file of cookies had been emptied")
	}
	return slices.DeleteFunc(cookies, func(c Cookie) bool { return !c.lasts }), err
}

// inspectStore copies no LevelDB, which can be large and needs only to be read.
func inspectStore(ctx context.Context, name, inner, copies string) error {
	if current := filepath.Join(inner, name, "leveldb", "CURRENT"); name == "Local Storage" {
		if !exists(current) {
			return nil
		}
		return checkLevelDB(current)
	}
	return store{name: name}.copyOnce(ctx, inner, copies)
}

// Compare notes a loss if a Chrome that has just started lacks the cookies of most sites.
func (k Keeper) Compare(expected, present []Cookie) error {
	has := map[[2]string]bool{}
	for _, c := range present {
		has[[2]string{c.Domain, c.Name}] = true
	}
	sites, surviving := map[string]bool{}, map[string]bool{}
	for _, c := range expected {
		sites[c.Domain] = true
		if has[[2]string{c.Domain, c.Name}] {
			surviving[c.Domain] = true
		}
	}
	lost := len(sites) - len(surviving)
	if lost < fewestSites || lost <= len(surviving) {
		return nil
	}
	return k.writeNote(lostFile, fmt.Sprintf("Chrome could not read the cookies of %d of %d sites, as happens with another keychain or an older Chrome", lost, len(sites)))
}
