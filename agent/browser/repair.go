package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/chrome"
	"tabwarden/chrome/profile"
)

// Examine makes every check now, and returns the problems.
func (b *Browser) Examine(ctx context.Context) ([]health.Problem, error) {
	b.turn.Lock()
	defer b.turn.Unlock()
	b.settle(ctx)
	for b.monitor.inDoubt() && ctx.Err() == nil {
		b.check(ctx)
	}
	return b.seen.problems, ctx.Err()
}

// Repair repairs the problem with that code, or every problem, and says what it has done.
func (b *Browser) Repair(ctx context.Context, code string) (done []string, err error) {
	if _, err := b.Examine(ctx); err != nil {
		return nil, err
	}
	err = b.act(ctx, func() (err error) {
		examine := func() []health.Problem {
			b.settle(ctx)
			return b.seen.problems
		}
		done, err = health.RepairEach(code, examine, func(code string) (string, error) { return b.repair(ctx, code) })
		return err
	})
	return done, err
}

func (b *Browser) repair(ctx context.Context, code string) (outcome string, err error) {
	switch code {
	case health.FileCorrupt.Code:
		return b.moveCorruptAside(ctx)
	case health.ChromeCrashLoop.Code:
		b.launcher.startOver()
		return "tried again", nil
	case health.ProfileLocked.Code:
		return "cleared the lock", clearLock(b.seen.config.Chrome.Profile)
	case health.LoginsLost.Code:
		return b.restoreLogins(ctx, 0)
	case health.ProfileMissing.Code:
		return "recreated the profile", b.recreateProfile(ctx)
	case health.ChromeNoPipe.Code, health.ChromeFrozen.Code, health.ChromeOutdated.Code, health.ProfileReplaced.Code:
		return "restarted Chrome", b.stopChrome(ctx)
	}
	if strings.HasPrefix(code, "extension_") || code == health.WrongProfile.Code {
		return "rewrote and reloaded the extension", b.reloadExtension(ctx)
	}
	return "", errors.New("it has no repair")
}

func clearLock(dir string) error {
	if err := checkUnused(dir); err != nil {
		return err
	}
	return profile.ClearLock(dir)
}

func checkUnused(dir string) error {
	holder, err := chrome.Holder(dir)
	if holder != nil {
		return fmt.Errorf("process %d is using %s: quit that Chrome first", holder.PID, dir)
	}
	return err
}

func (b *Browser) moveCorruptAside(ctx context.Context) (string, error) {
	var moved []string
	for _, path := range b.seen.corrupt {
		aside, err := profile.MoveAside(path)
		if err != nil {
			return "", err
		}
		moved = append(moved, aside)
	}
	outcome := "moved to " + strings.Join(moved, " and ")
	if b.monitor.link != nil { // As it quits, Chrome writes its settings again from memory.
		return outcome, b.stopChrome(ctx)
	}
	return outcome, nil
}

// RestartChrome quits Chrome in good order and starts it again.
func (b *Browser) RestartChrome(ctx context.Context) error {
	return b.act(ctx, func() error { return b.stopChrome(ctx) })
}

// SignIn restarts Chrome with nothing that can drive it, or gives it back to the sessions.
func (b *Browser) SignIn(ctx context.Context, on bool) error {
	if on && b.Headless {
		return errors.New("there is no display to sign in on: start the agent in a desktop session")
	}
	return b.act(ctx, func() error {
		if wanted, running := b.seen.state.SigningIn, b.seen.chrome.Is(model.ChromeSigningIn); wanted == on && running == on {
			return nil
		}
		if err := b.Settings.EditState(func(state *config.State) { state.SigningIn = on }); err != nil {
			return err
		}
		return b.stopChrome(ctx)
	})
}
