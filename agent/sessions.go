package agent

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/chat"
	"tabwarden/agent/config"
	"tabwarden/agent/control"
	"tabwarden/agent/owner"
	"tabwarden/agent/supervisor"
	"tabwarden/agent/tidy"
	"tabwarden/chrome/profile"
)

const ledgerEvery = 15 * time.Second

// sessions follows which sessions are at work, for tidying.
type sessions struct {
	touched sync.Map // when each name was last at work, if that is later than the ledger has it
	used    sync.Map // likewise, when each tab was last worked in

	mu     sync.Mutex
	ledger tidy.Ledger
}

func (s *sessions) touch(session string) { s.touched.Store(session, time.Now()) }

func (s *sessions) use(tab int) { s.used.Store(tab, time.Now()) }

// followSessions keeps the ledger, and tidies by itself if that is switched on.
func (a *agent) followSessions(ctx context.Context) {
	for tick := time.Tick(ledgerEvery); ; {
		select {
		case <-tick:
		case <-ctx.Done():
		}
		seen := a.supervisor.Snapshot.Get()
		if seen.Tabs != nil {
			a.updateLedger(seen.Strip)
		}
		if ctx.Err() != nil {
			return
		}
		if age := a.settings.Current.Get().Config.TidyAfter(); age > 0 && seen.Tabs != nil {
			if closed, err := a.tidy(ctx, age, false); err != nil || len(closed) > 0 {
				slog.Info("tidied", "tabs", len(closed), "error", err)
			}
		}
	}
}

func (a *agent) updateLedger(strip owner.Strip) tidy.Ledger {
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
		return slices.ContainsFunc(status.Sessions, func(s control.Session) bool { return s.Name == name && (s.Clients > 0 || s.Paused) }) ||
			slices.ContainsFunc(status.Asks, func(ask control.Ask) bool { return ask.Session == name }) ||
			chat.Names(a.Home.Path(config.ChatsDir)).Held(name)
	}
	a.sessions.ledger = a.sessions.ledger.Updated(strip, a.sessions.takeTouched(), busy, time.Now())
	if err := config.WriteJSON(path, a.sessions.ledger); err != nil {
		slog.Warn("cannot save when sessions were last at work", "error", err)
	}
	return a.sessions.ledger
}

func (s *sessions) takeTouched() map[string]time.Time {
	touched := map[string]time.Time{}
	for name := range s.touched.Range {
		when, _ := s.touched.LoadAndDelete(name)
		touched[name.(string)] = when.(time.Time)
	}
	return touched
}

// tidy closes the tabs that sessions opened and have not been back for within age.
func (a *agent) tidy(ctx context.Context, age time.Duration, dryRun bool) (closed []owner.Tab, err error) {
	cutoff := time.Now().Add(-age)
	editor, strip, err := a.readStrip(ctx)
	if err != nil {
		return nil, err
	}
	leftovers := a.updateLedger(strip).Leftovers(strip, cutoff)
	if dryRun {
		return leftovers, nil
	}
	for _, tab := range leftovers {
		// Closing takes a while, and the person may have taken the next tab back by now.
		now, _ := a.supervisor.Snapshot.Get().Strip.Tab(tab.ID)
		if now.Session() != tab.Session() || now.Origin != tab.Origin || a.gateway.Clients()[tab.Session()] > 0 {
			continue
		}
		if err := editor.Close(ctx, tab); errors.Is(err, supervisor.ErrChangedHands) {
			continue
		} else if err != nil {
			return closed, err
		}
		closed = append(closed, tab)
	}
	return closed, nil
}
