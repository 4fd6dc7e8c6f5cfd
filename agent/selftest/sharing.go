package selftest

// These checks are of the promises that hold while nothing goes wrong.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/model"
)

func (t *trial) launch(ctx context.Context) (string, error) {
	if err := t.startAgent(); err != nil {
		return "", err
	}
	status, err := t.await(ctx, func(s model.Status) bool { return s.Chrome.State == "running" })
	if err != nil {
		return "", err
	}
	t.chromeVersion = status.Chrome.Version
	if status.Chrome.PID != t.chromePID() {
		return "", fmt.Errorf("the agent's Chrome, process %d, is not the one on the throwaway profile", status.Chrome.PID)
	}
	return "the agent started Chrome on the throwaway profile", nil
}

func (t *trial) noPort(ctx context.Context) (string, error) {
	ports, err := t.chromePorts(ctx)
	if len(ports) > 0 {
		return "", fmt.Errorf("any program on this machine may be able to drive Chrome, which listens on the ports %v", ports)
	}
	return "Chrome listens on no port", err
}

func (t *trial) extension(ctx context.Context) (string, error) {
	if _, err := t.await(ctx, isReady); err != nil {
		return "", err
	}
	_, err := t.open(ctx, session, "first")
	return "it is installed, and put a client's tab in its session's group", err
}

func (t *trial) isolation(ctx context.Context) (string, error) {
	others, err := t.open(ctx, otherSession, "others")
	if err != nil {
		return "", err
	}
	own, persons, err := t.openPair(ctx, "isolation")
	if err != nil {
		return "", err
	}
	seen, err := own.pages(ctx)
	if err != nil {
		return "", err
	}
	for _, p := range []page{persons, others} {
		_, listed := seen[p.id]
		_, clickErr := own.click(ctx, p.id, plainButton)
		switch {
		case listed:
			return "", fmt.Errorf("a client can list a tab of %s", describe(p.owner))
		case clickErr == nil:
			return "", fmt.Errorf("a client can click in a tab of %s", describe(p.owner))
		case own.close(ctx, p.id) == nil:
			return "", fmt.Errorf("a client can close a tab of %s", describe(p.owner))
		}
	}
	// A gateway that refused everything would have got this far.
	if _, listed := seen[own.id]; !listed {
		return "", errors.New("a client cannot list its own tab")
	}
	if _, err := own.click(ctx, own.id, plainButton); err != nil {
		return "", fmt.Errorf("a client cannot click in its own tab: %w", err)
	}
	if err := own.close(ctx, own.id); err != nil {
		return "", fmt.Errorf("a client cannot close its own tab: %w", err)
	}
	return "a client can list, click and close its own tab, and no one else's", t.inPlace(ctx, persons, others)
}

const (
	timedClicks = 7
	// A click waits for two frames, and a background tab that Chrome throttles draws one a second at best.
	slowClick = 500 * time.Millisecond
)

func (t *trial) backgroundClick(ctx context.Context) (string, error) {
	own, _, err := t.openPair(ctx, "clicks")
	if err != nil {
		return "", err
	}
	var times []time.Duration
	for i := range timedClicks {
		began := time.Now()
		count, err := own.click(ctx, own.id, plainButton)
		if err != nil {
			return "", fmt.Errorf("a click in a background tab did not finish: %w", err)
		} else if count != i+1 {
			return "", fmt.Errorf("the page got %d of %d clicks", count, i+1)
		}
		times = append(times, time.Since(began))
	}
	if tab, err := t.findTab(ctx, own.name, session); err != nil {
		return "", err
	} else if tab.Active {
		return "", errors.New("the tab came to the front")
	}
	slices.Sort(times)
	median := times[len(times)/2].Round(time.Millisecond)
	if median > slowClick {
		return "", fmt.Errorf("a click in a background tab takes %v, and the limit is %v", median, slowClick)
	}
	return fmt.Sprintf("a click in a background tab takes %v", median), nil
}

// openPopup clicks an element that opens a popup, and waits for that to join the session.
func (t *trial) openPopup(ctx context.Context, opener page, element string) error {
	if _, err := opener.click(ctx, opener.id, element); err != nil {
		return err
	}
	_, err := t.findTab(ctx, popupName(opener.name, element), session)
	return err
}

func (t *trial) popup(ctx context.Context) (string, error) {
	own, persons, err := t.openPair(ctx, "popups")
	if err != nil {
		return "", err
	}
	for _, element := range []string{popupLink, popupButton} {
		if err := t.openPopup(ctx, own, element); err != nil {
			return "", err
		}
		if err := eventually(ctx, func() error { return t.inFront(ctx, persons) }); err != nil {
			return "", err
		}
	}
	return "popups join their session, and leave the person's tab in front", nil
}

func (t *trial) inFront(ctx context.Context, p page) error {
	tab, err := t.lookForTab(ctx, p.name, p.owner)
	if err == nil && !tab.Active {
		return fmt.Errorf("the tab of %s is no longer in front", describe(p.owner))
	}
	return err
}

type verdict struct {
	Pass    bool   `json:"pass"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (t *trial) gate0(ctx context.Context) (string, error) {
	own, _, err := t.openPair(ctx, "gate")
	if err != nil {
		return "", err
	}
	var refused, passed verdict
	gate := []string{"gate0", "--session", session, "--title", own.name, "--timeout", "15s"}
	if err := t.command(ctx, &refused, append(gate, "--no-recover")...); err != nil {
		return "", err
	} else if refused.Pass || refused.Reason != "front_tab_not_owned" {
		return "", fmt.Errorf("with the person's tab in front, the verdict is %s: %s", refused.Reason, refused.Message)
	}
	if err := t.command(ctx, &passed, gate...); err != nil {
		return "", err
	} else if !passed.Pass {
		return "", fmt.Errorf("with a session's tab to find, the verdict is %s: %s", passed.Reason, passed.Message)
	}
	if err := t.inFront(ctx, own); err != nil {
		return "", fmt.Errorf("it passed, but %w", err)
	}
	var record []verdict
	if err := t.command(ctx, &record, "verdicts"); err != nil {
		return "", err
	} else if !slices.Equal(record, []verdict{passed, refused}) {
		return "", fmt.Errorf("the record has %d verdicts, which are not those of the two runs", len(record))
	}
	return "it fails on the person's tab, passes on a session's, and records both", nil
}
