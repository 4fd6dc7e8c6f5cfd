package selftest

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	sampleEvery = 10 * time.Millisecond
	// watchAfter is how long the keyboard is watched once a popup has opened.
	watchAfter = 1500 * time.Millisecond
)

// keyboard opens tabs while another app is in front. Chrome takes the keyboard for window.open
// whatever is done, so there it is enough that the keyboard comes back.
func (t *trial) keyboard(ctx context.Context) (string, error) {
	own, _, err := t.openPair(ctx, "keyboard")
	if err == nil {
		err = t.leaveChrome(ctx)
	}
	if err != nil {
		return "", err
	}
	held, _, err := t.watchKeyboard(ctx, func() error {
		if _, err := t.open(ctx, session, "new-tab"); err != nil {
			return err
		}
		return t.openPopup(ctx, own, popupLink)
	})
	if err != nil {
		return "", err
	} else if held > 0 {
		return "", fmt.Errorf("a new tab or a link's popup took the keyboard from the app in front, for %v or more", held)
	}
	held, kept, err := t.watchKeyboard(ctx, func() error { return t.openPopup(ctx, own, popupButton) })
	if err != nil {
		return "", err
	} else if kept {
		return "", fmt.Errorf("window.open took the keyboard from the app in front, and had not given it back after %v", held)
	}
	return fmt.Sprintf("a new tab and a link left it with the app in front; window.open took it for %v", held), nil
}

// watchKeyboard says how long Chrome had the keyboard during act and just after, and whether it still has.
func (t *trial) watchKeyboard(ctx context.Context, act func() error) (held time.Duration, kept bool, err error) {
	chrome, acted := t.chromePID(), make(chan error, 1)
	go func() {
		err := act()
		if err == nil {
			err = pause(ctx, watchAfter)
		}
		acted <- err
	}()
	for last := time.Now(); ; {
		select {
		case err := <-acted:
			return held.Round(time.Millisecond), kept, err
		case <-time.After(sampleEvery):
		}
		pid, err := t.keyboardPID()
		if err != nil {
			return 0, false, errors.Join(fmt.Errorf("cannot tell which app has the keyboard: %w", err), <-acted)
		}
		kept = pid == chrome
		if kept {
			held += time.Since(last)
		}
		last = time.Now()
	}
}
