package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"tabwarden/agent/browser/logins"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
	"tabwarden/chrome/profile"
)

const (
	snapshotCheckEvery = 10 * time.Minute
	snapshotRetry      = time.Second // doubles with each failure, so that a passing one is soon no problem
	// storageDelay is the second for which Chrome holds back a change to local storage, and a margin.
	storageDelay = 1500 * time.Millisecond
)

type snapshotState struct {
	turn    sync.Mutex          // orders the Keeper's work, and is taken after the Browser's own
	failure latest.Value[error] // of the daily snapshot
}

func (b *Browser) keeper() logins.Keeper {
	return logins.KeeperOf(b.Home, b.Settings.Current.Get().Config.Chrome.Profile)
}

// inspectLogins is for a profile on which we are about to start Chrome, which empties a damaged database.
func (l *launcher) inspectLogins(ctx context.Context, dir string) error {
	keeper := logins.KeeperOf(l.home, dir)
	if _, err := keeper.FinishRestore(); err != nil {
		return err
	}
	cookies, err := keeper.Inspect(ctx)
	if err != nil {
		slog.Warn("a loss of logins may go unnoticed", "because", err)
	}
	l.cookies = cookies
	return nil
}

func (b *Browser) checkLogins(ctx context.Context, f *findings) {
	keeper := logins.KeeperOf(b.Home, f.config.Chrome.Profile)
	if time.Since(b.launcher.started) > startTimeout { // By now the person may have cleared them.
		b.launcher.cookies = nil
	}
	if len(b.launcher.cookies) > 0 && b.monitor.tabs() != nil {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		var jar struct{ Cookies []logins.Cookie }
		err := b.monitor.link.profile.readCookies(ctx, &jar)
		if err == nil {
			err, b.launcher.cookies = keeper.Compare(b.launcher.cookies, jar.Cookies), nil
		}
		if err != nil {
			slog.Warn("a loss of logins may go unnoticed", "because", err)
		}
	}
	f.problems = append(f.problems, keeper.Problems()...)
	if err := b.snapshots.failure.Get(); err != nil {
		f.report(health.OfFile(err))
	}
}

// takeDailySnapshots holds up neither Chrome nor its checks.
func (b *Browser) takeDailySnapshots(ctx context.Context) {
	for wait := snapshotCheckEvery; ; {
		if _, ready := b.Snapshot.Await(ctx, func(now Snapshot) bool { return now.Ready }); !ready {
			return
		}
		b.snapshots.turn.Lock()
		before, err := b.snapshots.failure.Get(), b.keeper().TakeIfDue(ctx, time.Now())
		b.snapshots.failure.Set(err)
		b.snapshots.turn.Unlock()
		switch {
		case err == nil:
			wait = snapshotCheckEvery
		case before == nil:
			wait = snapshotRetry
		default:
			wait = min(2*wait, snapshotCheckEvery)
		}
		if (err == nil) != (before == nil) {
			b.Hint()
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// BackUp takes a snapshot that has every login made so far. With acceptLoss it does so even after a loss, which it ends.
func (b *Browser) BackUp(ctx context.Context, acceptLoss bool) (taken logins.Snapshot, err error) {
	if _, err := b.Examine(ctx); err != nil {
		return taken, err
	}
	if err := b.flushLogins(ctx); err != nil {
		return taken, err
	}
	if taken, err = b.takeSnapshot(ctx, acceptLoss); err != nil {
		return taken, err
	}
	_, err = b.Examine(ctx)
	return taken, err
}

func (b *Browser) takeSnapshot(ctx context.Context, acceptLoss bool) (logins.Snapshot, error) {
	b.snapshots.turn.Lock()
	defer b.snapshots.turn.Unlock()
	if acceptLoss {
		if err := b.keeper().AcceptLoss(); err != nil {
			return logins.Snapshot{}, err
		}
	}
	taken, err := b.keeper().Take(ctx)
	if err == nil {
		b.snapshots.failure.Set(nil)
	}
	return taken, err
}

// flushLogins has a running Chrome write the cookies and the local storage that it has only in memory.
func (b *Browser) flushLogins(ctx context.Context) error {
	seen := b.Snapshot.Get()
	if seen.Tabs == nil {
		if err := checkUnused(seen.Config.Chrome.Profile); err != nil {
			return errors.New("the running Chrome is out of reach, so its newest logins cannot be saved: see `tabwarden status`")
		}
		return nil
	}
	select {
	case <-time.After(storageDelay):
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := seen.Tabs.flushCookies(ctx); err != nil {
		return fmt.Errorf("having Chrome save its cookies: %w", err)
	}
	return nil
}

// RestoreLogins restarts Chrome with the logins of a snapshot, and moves the profile that was there aside.
func (b *Browser) RestoreLogins(ctx context.Context, id int) (done string, err error) {
	err = b.act(ctx, func() (err error) {
		done, err = b.restoreLogins(ctx, id)
		return err
	})
	return done, err
}

// restoreLogins takes the newest good snapshot if id is 0.
func (b *Browser) restoreLogins(ctx context.Context, id int) (string, error) {
	b.snapshots.turn.Lock()
	defer b.snapshots.turn.Unlock()
	dir := b.seen.config.Chrome.Profile
	if dir == "" || profile.IsEveryday(dir) {
		return "", errors.New("the profile under [chrome] cannot be used: see `tabwarden doctor`")
	}
	keeper := logins.KeeperOf(b.Home, dir)
	snapshot, err := keeper.Find(id)
	if err != nil {
		return "", err
	}
	wasRunning := b.monitor.link != nil
	if err := b.stopChrome(ctx); err != nil {
		return "", err
	}
	b.launcher.requested = wasRunning
	if err := checkUnused(dir); err != nil {
		return "", err
	}
	aside, err := keeper.Restore(ctx, snapshot)
	if err != nil {
		return "", err
	}
	b.snapshots.failure.Set(nil)
	done := fmt.Sprintf("restored the logins of %s (snapshot %d)", snapshot.Time.Local().Format("2 Jan 15:04"), snapshot.ID)
	if aside != "" {
		done += ", and moved the old profile to " + aside
	}
	return done, nil
}

// disownSnapshots is for a folder that is about to get another profile.
func (b *Browser) disownSnapshots() error {
	b.snapshots.turn.Lock()
	defer b.snapshots.turn.Unlock()
	return b.keeper().Disown()
}

// flushCookies deletes those of a site that cannot exist. Chrome saves its cookies after any deletion,
// and otherwise every 30 seconds.
func (t *Tabs) flushCookies(ctx context.Context) error {
	session, err := t.chrome.Attach(ctx, t.Target())
	if err != nil {
		return err
	}
	defer t.chrome.Detach(session)
	return t.chrome.Call(ctx, session, "Storage.clearDataForOrigin", cdp.Object{"origin": "https://tabwarden.invalid", "storageTypes": "cookies"}, nil)
}
