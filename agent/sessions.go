package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/browser"
	"tabwarden/agent/browser/tidy"
	"tabwarden/agent/chat"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/chrome/profile"
)

const ledgerEvery = 15 * time.Second

// sessions follows which sessions are at work, and in which tabs, for tidying.
type sessions struct {
	touched sync.Map // when each name was last at work, if that is later than the ledger has it
	used    sync.Map // likewise, when each tab was last worked in

	mu     sync.Mutex
	ledger tidy.Ledger
}

func (s *sessions) touch(session string) { s.touched.Store(session, time.Now()) }

func (s *sessions) use(tab int) { s.used.Store(tab, time.Now()) }

// followSessions keeps the ledger, and tidies by itself if that is switched on. A change to a
// session's tabs is saved at once, since Chrome may restart and forget who opened them.
func (a *agent) followSessions(ctx context.Context) {
	var saved []model.Tab
	tick := time.Tick(ledgerEvery)
	for due := false; ; {
		seen, changed := a.supervisor.Snapshot.Watch()
		if now := ledgerView(seen.Strip); seen.Tabs != nil && (due || !slices.Equal(now, saved)) {
			saved = now
			a.updateLedger(seen.Strip)
		}
		if ctx.Err() != nil {
			return
		}
		if age := a.settings.Current.Get().Config.TidyAfter(); due && age > 0 && seen.Tabs != nil {
			if closed, err := a.tidy(ctx, age, false); err != nil || len(closed) > 0 {
				slog.Info("tidied", "tabs", len(closed), "error", err)
			}
		}
		select {
		case <-changed:
			due = false
		case <-tick:
			due = true
		case <-ctx.Done():
			due = true
		}
	}
}

// ledgerView is as much of the strip as the ledger cares about.
func ledgerView(strip model.Strip) (tabs []model.Tab) {
	for _, tab := range strip.Tabs {
		if tab.Session() != "" {
			tabs = append(tabs, model.Tab{ID: tab.ID, URL: tab.URL, Group: tab.Group, Origin: tab.Origin, Active: tab.Active})
		}
	}
	return tabs
}

func (a *agent) updateLedger(strip model.Strip) tidy.Ledger {
	a.sessions.mu.Lock()
	defer a.sessions.mu.Unlock()
	path := a.Home.Path(config.SessionsFile)
	if a.sessions.ledger.Version == 0 {
		err := config.ReadJSON(path, &a.sessions.ledger)
		if errors.Is(err, config.ErrCorrupt) {
			_, err = profile.MoveAside(path)
		}
		if err != nil {
			slog.Warn("nothing will be tidied", "error", err)
			return tidy.Ledger{}
		}
	}
	status := a.status()
	busy := func(name string) bool {
		return slices.ContainsFunc(status.Sessions, func(s model.Session) bool { return s.Name == name && (s.Clients > 0 || s.Paused) }) ||
			slices.ContainsFunc(status.Asks, func(ask model.Ask) bool { return ask.Session == name }) ||
			chat.Names(a.Home.Path(config.ChatsDir)).Held(name)
	}
	a.sessions.ledger = a.sessions.ledger.Using(takeTimes[int](&a.sessions.used)).Updated(strip, takeTimes[string](&a.sessions.touched), busy, time.Now())
	if err := config.WriteJSON(path, a.sessions.ledger); err != nil {
		slog.Warn("cannot save when tabs were last used", "error", err)
	}
	return a.sessions.ledger
}

func takeTimes[K comparable](from *sync.Map) map[K]time.Time {
	times := map[K]time.Time{}
	for key := range from.Range {
		when, _ := from.LoadAndDelete(key)
		times[key.(K)] = when.(time.Time)
	}
	return times
}

// tidy closes the tabs that sessions opened and have not used within age.
func (a *agent) tidy(ctx context.Context, age time.Duration, dryRun bool) (closed []model.Tab, err error) {
	cutoff := time.Now().Add(-age)
	editor, strip, err := a.readStrip(ctx)
	if err != nil {
		return nil, err
	}
	leftovers := a.updateLedger(strip).Leftovers(strip, cutoff)
	leftovers = slices.DeleteFunc(leftovers, func(tab model.Tab) bool { return a.gate0.leases.Uses(tab.ID) })
	if dryRun {
		return leftovers, nil
	}
	for _, tab := range leftovers {
		// Closing takes a while, and the person may have taken the next tab back by now.
		now, _ := a.supervisor.Snapshot.Get().Strip.Tab(tab.ID)
		if now.Session() != tab.Session() || now.Origin != tab.Origin || now.Active || a.gate0.leases.Uses(tab.ID) || a.gateway.Clients()[tab.Session()] > 0 {
			continue
		}
		if err := editor.Close(ctx, tab); errors.Is(err, browser.ErrChangedHands) {
			continue
		} else if err != nil {
			return closed, err
		}
		closed = append(closed, tab)
	}
	return closed, nil
}
