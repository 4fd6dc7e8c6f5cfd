package selftest

// These checks end a part, and look at what is left.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tabwarden/agent/model"
)

const (
	// stripSaved outlasts the 2.5 s that Chrome takes to save its tabs after a change.
	stripSaved = 4 * time.Second
	// aftermath is time for what an ending sets off: a process group's clean-up, or a profile's unloading.
	aftermath = 2 * time.Second
)

func (t *trial) agentKilled(ctx context.Context) (string, error) {
	err := t.replaceAgent(ctx, "agent-killed", func() error {
		if err := t.killAgent(ctx); err != nil {
			return err
		}
		return t.startAgent()
	})
	return "Chrome outlived it, and a new agent found the same tabs and owners", err
}

// replaceAgent requires that after replace another agent is ready, with the same Chrome and tabs.
func (t *trial) replaceAgent(ctx context.Context, name string, replace func() error) error {
	before, err := t.await(ctx, isReady)
	if err != nil {
		return err
	}
	own, persons, err := t.openPair(ctx, name)
	if err != nil {
		return err
	}
	if err := replace(); err != nil {
		return err
	}
	after, err := t.await(ctx, isReady)
	switch {
	case err != nil:
		return fmt.Errorf("no agent is ready again: %w", err)
	case after.Agent.PID == before.Agent.PID:
		return errors.New("the same agent is still running")
	case after.Chrome.PID != before.Chrome.PID:
		return errors.New("the agent's end took Chrome with it")
	}
	return t.backInPlace(ctx, own, persons)
}

// backInPlace requires that both tabs are their owners', and that a new client gets the session's.
func (t *trial) backInPlace(ctx context.Context, own, persons page) error {
	if err := t.inPlace(ctx, own, persons); err != nil {
		return err
	}
	client, err := t.client(ctx, session)
	if err != nil {
		return fmt.Errorf("a client cannot connect again: %w", err)
	}
	return eventually(ctx, func() error {
		pages, err := client.pages(ctx)
		for _, name := range pages {
			if name == own.name {
				return nil
			}
		}
		return errors.Join(errors.New("a new client does not get its session's tab"), err)
	})
}

func (t *trial) chromeKilled(ctx context.Context) (string, error) {
	own, persons, err := t.openPair(ctx, "chrome-killed")
	if err == nil {
		err = pause(ctx, stripSaved)
	}
	if err != nil {
		return "", err
	}
	old, began := t.chromePID(), time.Now()
	if err := t.killChrome(ctx); err != nil {
		return "", err
	}
	if _, err := t.await(ctx, func(s model.Status) bool { return s.Ready && s.Chrome.PID != old }); err != nil {
		return "", fmt.Errorf("no Chrome is ready again: %w", err)
	}
	took := time.Since(began).Seconds()
	return fmt.Sprintf("it was back in %.1f s, with the same tabs and owners", took), t.backInPlace(ctx, own, persons)
}

// lastWindow ends Chrome on Linux. On a Mac Chrome lives on, and may unload the profile and the extension.
func (t *trial) lastWindow(ctx context.Context) (string, error) {
	old := t.chromePID()
	if err := t.closeEveryTab(ctx); err != nil {
		return "", err
	}
	if err := pause(ctx, aftermath); err != nil {
		return "", err
	}
	if _, err := t.await(ctx, isReady); err != nil {
		return "", fmt.Errorf("with no window, the agent is not ready: %w", err)
	}
	if _, err := t.open(ctx, session, "no-window"); err != nil {
		return "", err
	}
	switch {
	case t.chromePID() == old:
		return "the same Chrome gave a client a new tab", nil
	case t.mac:
		return "", errors.New("a client got a tab only after Chrome was restarted")
	}
	return "Chrome quit with it and came back, and a client got a new tab", nil
}

func (t *trial) closeEveryTab(ctx context.Context) error {
	chrome := t.chromePID()
	person, err := t.person(ctx)
	if err != nil {
		return err
	}
	pages, err := person.pages(ctx)
	if err != nil {
		return err
	}
	for id := range pages {
		_ = person.close(ctx, id) // Chrome may quit before it answers. What follows shows whether they closed.
	}
	return eventually(ctx, func() error {
		if t.chromePID() != chrome {
			return nil
		}
		left, err := person.pages(ctx)
		for id, name := range left {
			if _, old := pages[id]; old {
				return fmt.Errorf("the tab %q would not close", name)
			}
		}
		return err
	})
}
