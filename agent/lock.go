package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"tabwarden/agent/home/config"
)

var errLocked = errors.New("an agent is already running")

// lockHome makes this process the only one that may act on the home's Chrome.
func lockHome(home config.Home) (*flock.Flock, error) {
	lock := flock.New(home.Path(config.AgentLock))
	// An agent that has just been killed holds the lock for a moment longer.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w for %s: see `tabwarden status`, or end it with `tabwarden quit`", errLocked, home)
	} else if err != nil {
		return nil, err
	}
	return lock, nil
}
