package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/browser/tidy"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/chrome/profile"
)

const (
	ledgerEvery = 15 * time.Second
	resaveAfter = time.Minute // when only time has passed, as with a client that is connected and idle
)

// Tidier follows which sessions are at work, and in which tabs, and closes the tabs that they have left behind.
type Tidier struct {
	Settings *settings.Store
	Browser  *browser.Browser
	Person   *desktop.Person
	Status   func() model.Status
	// InChat says whether a session has a live chat, and InGate whether a run of Gate 0 is using a tab.
	InChat func(session string) bool
	InGate func(tab int) bool

	touched sync.Map // when each name was last at work, if that is later than the ledger has it
	used    sync.Map // likewise, when each tab was last worked in
	visited sync.Map // and when the person was in it

	mu     sync.Mutex
	ledger tidy.Ledger
	saved  time.Time
}

// Handle adds its verb.
func (s *Tidier) Handle(mux *api.Mux) {
	api.Handle(mux, s.tidy)
}

// Touch notes that a session is at work.
func (s *Tidier) Touch(session string) { s.touched.Store(session, time.Now()) }

// Use notes that a tab is being worked in.
func (s *Tidier) Use(tab int) { s.used.Store(tab, time.Now()) }

// Visit notes that the person has been in a tab.
func (s *Tidier) Visit(tab int) { s.visited.Store(tab, time.Now()) }

// Serve keeps the ledger, and tidies by itself if that is switched on. A change to a
// session's tabs is saved at once, since Chrome may restart and forget who opened them.
func (s *Tidier) Serve(ctx context.Context) {
	var saved []model.Tab
	tick := time.Tick(ledgerEvery)
	for due := false; ; {
		seen, changed := s.Browser.Snapshot.Watch()
		if now := ledgerView(seen.Strip); seen.Tabs != nil && (due && s.hasNews(ctx) || !slices.Equal(now, saved)) {
			saved = now
			s.updateLedger(seen.Tabs, seen.Strip)
		}
		if ctx.Err() != nil {
			return
		}
		if age := s.Settings.Current.Get().Config.TidyAfter(); due && age > 0 && seen.Tabs != nil {
			if done, err := s.tidy(ctx, api.Tidy{Age: age}); err != nil || len(done.Tabs) > 0 {
				slog.Info("tidied", "tabs", len(done.Tabs), "left_as_the_person_was_in_them", len(done.Visited), "error", err)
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

// hasNews says whether the saved ledger is out of date, with the strip as it was.
func (s *Tidier) hasNews(ctx context.Context) bool {
	s.Person.See(s.Browser.Snapshot.Get().Strip)
	for _, times := range []*sync.Map{&s.touched, &s.used, &s.visited} {
		for range times.Range {
			return true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return ctx.Err() != nil || time.Since(s.saved) >= resaveAfter
}

// ledgerView is as much of the strip as the ledger cares about.
func ledgerView(strip model.Strip) (tabs []model.Tab) {
	for _, tab := range strip.Tabs {
		if tab.Session() != "" {
			tabs = append(tabs, model.Tab{ID: tab.ID, URL: tab.Heading(), Group: tab.Group, Origin: tab.Origin, Active: tab.Active})
		}
	}
	return tabs
}

func (s *Tidier) updateLedger(tabs *browser.Tabs, strip model.Strip) tidy.Ledger {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := s.Settings.Home.Path(config.SessionsFile)
	if s.ledger.Version == 0 {
		err := config.ReadJSON(path, &s.ledger)
		if errors.Is(err, config.ErrCorrupt) {
			_, err = profile.MoveAside(path)
		}
		if err != nil {
			slog.Warn("nothing will be tidied", "error", err)
			return tidy.Ledger{}
		}
	}
	status := s.Status()
	busy := func(name string) bool {
		return slices.ContainsFunc(status.Sessions, func(s model.Session) bool { return s.Name == name && (s.Clients > 0 || s.Paused) }) ||
			slices.ContainsFunc(status.Asks, func(ask model.Ask) bool { return ask.Session == name }) ||
			s.InChat(name)
	}
	s.Person.See(s.Browser.Snapshot.Get().Strip)
	s.ledger = s.ledger.Using(takeTimes[int](&s.used), takeTimes[int](&s.visited)).InRun(tabs.BrowserContext())
	s.ledger = s.ledger.Updated(strip, takeTimes[string](&s.touched), busy, time.Now())
	s.saved = time.Now()
	if err := config.WriteJSON(path, s.ledger); err != nil {
		slog.Warn("cannot save when tabs were last used", "error", err)
	}
	return s.ledger
}

func takeTimes[K comparable](from *sync.Map) map[K]time.Time {
	times := map[K]time.Time{}
	for key := range from.Range {
		when, _ := from.LoadAndDelete(key)
		times[key.(K)] = when.(time.Time)
	}
	return times
}

// tidy closes the tabs that sessions opened and have not used within the age.
func (s *Tidier) tidy(ctx context.Context, r api.Tidy) (done api.Tidied, err error) {
	if s.Browser.Snapshot.Get().Chrome.Is(model.ChromeClosed) {
		return done, nil
	}
	cutoff := time.Now().Add(-r.Age)
	editor, strip, err := s.Browser.ReadStrip(ctx)
	if err != nil {
		return done, err
	}
	leftovers, visited := s.updateLedger(editor, strip).Leftovers(strip, cutoff)
	leftovers, done.Visited = slices.DeleteFunc(leftovers, func(tab model.Tab) bool { return s.InGate(tab.ID) }), visited
	if r.DryRun {
		return api.Tidied{Tabs: leftovers, Visited: visited}, nil
	}
	for _, tab := range leftovers {
		// Closing takes a while, and the person may have taken the next tab back by now.
		now, _ := s.Browser.Snapshot.Get().Strip.Tab(tab.ID)
		if now.Session() != tab.Session() || now.Origin != tab.Origin || now.Active || s.InGate(tab.ID) || s.hasClients(tab.Session()) {
			continue
		}
		if err := editor.Close(ctx, tab); errors.Is(err, browser.ErrChangedHands) {
			continue
		} else if err != nil {
			return done, err
		}
		done.Tabs = append(done.Tabs, tab)
	}
	return done, nil
}

func (s *Tidier) hasClients(name string) bool {
	return slices.ContainsFunc(s.Status().Sessions, func(session model.Session) bool { return session.Name == name && session.Clients > 0 })
}
