package browser

import (
	"context"
	"time"
)

// followJournal reads the strip while the journal has changes, since the person's navigations cause no reading.
func (s *Browser) followJournal(ctx context.Context) {
	for range s.Snapshot.Follow(ctx) {
		for s.journal.Pending() {
			select {
			case <-time.After(time.Second / 2):
			case <-ctx.Done():
				return
			}
			if tabs := s.Snapshot.Get().Tabs; tabs != nil {
				_, _ = tabs.Strip(ctx) // A check reports an extension that does not answer.
			}
		}
	}
}

// Restore brings back a session's tab with no origin, so that tidying knows it by its address, as it
// does those that Chrome has restored.
func (t *Tabs) Restore(ctx context.Context, url, session string) error {
	return t.do(ctx, "reopen", url, session, "")
}
