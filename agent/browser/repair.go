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
func (s *Browser) Examine(ctx context.Context) ([]health.Problem, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.settle(ctx)
	for s.link != nil && s.link.misses > 0 && s.link.misses < missesUntilFrozen && ctx.Err() == nil {
		s.check(ctx) // One miss is no verdict either way.
	}
	return s.seen.problems, ctx.Err()
}

// Repair repairs the problem with that code, or every problem, and says what it has done.
func (s *Browser) Repair(ctx context.Context, code string) (done []string, err error) {
	if _, err := s.Examine(ctx); err != nil {
		return nil, err
	}
	err = s.act(ctx, func() (err error) {
		examine := func() []health.Problem {
			s.settle(ctx)
			return s.seen.problems
		}
		done, err = health.RepairEach(code, examine, func(code string) (string, error) { return s.repair(ctx, code) })
		return err
	})
	return done, err
}

func (s *Browser) repair(ctx context.Context, code string) (outcome string, err error) {
	switch code {
	case health.FileCorrupt.Code:
		return s.moveCorruptAside(ctx)
	case health.ChromeCrashLoop.Code:
		s.launches.startOver()
		return "tried again", nil
	case health.ProfileLocked.Code:
		return "cleared the lock", clearLock(s.seen.config.Chrome.Profile)
	case health.ProfileMissing.Code:
		return "recreated the profile", s.recreateProfile(ctx)
	case health.ChromeNoPipe.Code, health.ChromeFrozen.Code, health.ChromeOutdated.Code, health.ProfileReplaced.Code:
		return "restarted Chrome", s.stopChrome(ctx)
	}
	if strings.HasPrefix(code, "extension_") || code == health.WrongProfile.Code {
		return "rewrote and reloaded the extension", s.reloadExtension(ctx)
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

func (s *Browser) moveCorruptAside(ctx context.Context) (string, error) {
	var moved []string
	for _, path := range s.seen.corrupt {
		aside, err := profile.MoveAside(path)
		if err != nil {
			return "", err
		}
		moved = append(moved, aside)
	}
	outcome := "moved to " + strings.Join(moved, " and ")
	if s.link != nil { // As it quits, Chrome writes its settings again from memory.
		return outcome, s.stopChrome(ctx)
	}
	return outcome, nil
}

// RestartChrome quits Chrome in good order and starts it again.
func (s *Browser) RestartChrome(ctx context.Context) error {
	return s.act(ctx, func() error { return s.stopChrome(ctx) })
}

// SignIn restarts Chrome with nothing that can drive it, or gives it back to the sessions.
func (s *Browser) SignIn(ctx context.Context, on bool) error {
	if on && s.Headless {
		return errors.New("there is no display to sign in on: start the agent in a desktop session")
	}
	return s.act(ctx, func() error {
		if wanted, running := s.seen.state.SigningIn, s.seen.chrome.Is(model.ChromeSigningIn); wanted == on && running == on {
			return nil
		}
		if err := s.Settings.EditState(func(state *config.State) { state.SigningIn = on }); err != nil {
			return err
		}
		return s.stopChrome(ctx)
	})
}
