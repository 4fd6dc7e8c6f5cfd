package selftest

// These checks are of launchd or systemd, with a job beside the real one.

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// respawned outlasts the ten seconds that launchd waits between two starts of a job.
const respawned = 12 * time.Second

// serviceInstall has the job start a Chrome of its own, since it is that one which must outlive it.
func (t *trial) serviceInstall(ctx context.Context) (string, error) {
	if err := t.quitAgent(ctx); err != nil {
		return "", err
	}
	if err := t.quitChrome(ctx); err != nil {
		return "", err
	}
	if err := t.job().Install(ctx); err != nil {
		return "", err
	}
	_, err := t.await(ctx, isReady)
	return "the job started the agent, and the agent Chrome", err
}

func (t *trial) serviceSignature(ctx context.Context) (string, error) {
	err := t.job().VerifySignature(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return "", notTried("only macOS has an app bundle")
	}
	return "codesign accepts the app bundle", err
}

func (t *trial) serviceKilled(ctx context.Context) (string, error) {
	return "the agent was started again, and found the same Chrome",
		t.replaceAgent(ctx, "service-killed", func() error { return t.killAgent(ctx) })
}

func (t *trial) serviceRestart(ctx context.Context) (string, error) {
	return "a new agent found the same Chrome",
		t.replaceAgent(ctx, "service-restart", func() error { return t.job().Restart(ctx) })
}

func (t *trial) serviceQuit(ctx context.Context) (string, error) {
	return "the agent stayed down until it was started", t.replaceAgent(ctx, "service-quit", func() error {
		if err := t.quitAgent(ctx); err != nil {
			return err
		}
		if err := t.staysDown(ctx, respawned); err != nil {
			return err
		}
		return t.job().Start(ctx)
	})
}

func (t *trial) serviceUninstall(ctx context.Context) (string, error) {
	before, err := t.await(ctx, isReady)
	if err == nil {
		err = t.job().Uninstall(ctx)
	}
	if err == nil {
		err = t.staysDown(ctx, aftermath)
	}
	switch {
	case err != nil:
		return "", err
	case t.job().Installed():
		return "", errors.New("the job's file is still there")
	case t.chromePID() != before.Chrome.PID:
		return "", errors.New("the job's removal took Chrome with it")
	}
	return "the job is gone, and Chrome outlived it", nil
}

func (t *trial) staysDown(ctx context.Context, length time.Duration) error {
	if err := pause(ctx, length); err != nil {
		return err
	}
	status, err := t.status(ctx)
	if err == nil && status.Agent.PID != 0 {
		return fmt.Errorf("an agent is running %v later", length)
	}
	return err
}
