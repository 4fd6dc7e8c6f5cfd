package browser

import (
	"context"

	"tabwarden/chrome/profile"
)

// A Chrome that is OnDemand runs while it is needed. Only a Chrome that is there, or the lock that a
// crash has left, carries that over to the next agent.

// Need has a Chrome that is closed started.
func (b *Browser) Need() {
	if !b.needed.Swap(true) {
		b.Hint()
	}
}

// Close quits a Chrome that is OnDemand, until it is next needed.
func (b *Browser) Close(ctx context.Context) error {
	return b.act(ctx, func() error {
		b.needed.Store(false)
		err := b.stopChrome(ctx)
		b.launcher.requested = false
		if err != nil {
			return err
		}
		return clearLock(b.seen.config.Chrome.Profile)
	})
}

// need notes that there has to be a Chrome.
func (l *launcher) need() {
	if l.needed != nil {
		l.needed.Store(true)
	}
}

// closed says whether no Chrome is to be started, as none is needed.
func (l *launcher) closed(dir string) bool {
	if profile.ReadLock(dir).PID != 0 || l.requested {
		l.need()
	}
	return l.needed != nil && !l.needed.Load()
}

// staysClosed takes in that Chrome has quit. It is not missed if the person did that, and no session had a tab in it.
func (l *launcher) staysClosed(last *link) bool {
	if l.needed == nil || last.stopped || last.inUse || profile.Relaunching(last.settings.Profile) {
		return false
	}
	l.needed.Store(false)
	return true
}
