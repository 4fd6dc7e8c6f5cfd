package agent

import (
	"context"
	"time"

	"tabwarden/agent/browser"
	"tabwarden/agent/browser/journal"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

// keepJournal has the latest changes of owner noted, and restored after a crash before any client sees the strip.
func keepJournal(s *browser.Supervisor) *journal.Journal {
	j, onStrip := journal.Open(s.Home.Path(config.JournalFile)), s.OnStrip
	s.OnStrip = func(before, after model.Strip) {
		j.Note(before, after)
		onStrip(before, after)
	}
	s.OnTabs = func(ctx context.Context, tabs *browser.Tabs) error {
		return j.Reconcile(ctx, tabs.Profile(), tabs.BrowserContext(), tabs)
	}
	s.OnQuit = j.Clear
	return j
}

// followJournal reads the strip while the journal has changes, since the person's navigations cause no reading.
func (a *agent) followJournal(ctx context.Context) {
	for range a.news.Follow(ctx) {
		for a.journal.Pending() && sleep(ctx, time.Second/2) {
			if tabs := a.supervisor.Snapshot.Get().Tabs; tabs != nil {
				_, _ = tabs.Strip(ctx) // The supervisor reports an extension that does not answer.
			}
		}
	}
}
