package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/control"
	"tabwarden/agent/menu"
	"tabwarden/agent/plain"
)

const (
	maxAsks    = 32
	maxMessage = 500 // characters that are shown
)

// asks are the requests that await the person. Each lasts as long as its command waits.
type asks struct {
	mu     sync.Mutex
	lastID int
	open   []*ask
}

type ask struct {
	control.Ask
	tab  int
	done func()
}

func (a *agent) askActions() actions {
	return actions{
		control.AskPerson: withNoResult(a.ask),
		control.Done:      withNoResult(func(_ context.Context, action control.Action) error { return a.asks.finish(action) }),
	}
}

func (a *agent) ask(ctx context.Context, action control.Action) error {
	if action.Tab != 0 {
		if _, err := a.editStrip(ctx, control.Action{Verb: control.List, Session: action.Session, Tab: action.Tab}); err != nil {
			return err
		}
	}
	waiting, done := context.WithCancel(ctx)
	defer done()
	request := &ask{Ask: control.Ask{Session: action.Session, Message: plain.Line(action.Message, maxMessage), Since: time.Now()}, tab: action.Tab, done: done}
	if err := a.asks.add(request); err != nil {
		return err
	}
	a.changed()
	defer a.changed()
	defer a.asks.remove(request)
	show := func() { _, _ = a.Do(waiting, control.Action{Verb: control.Show, Session: action.Session}) }
	if err := menu.Notify(waiting, action.Session+" needs you", request.Message, show); err != nil {
		slog.Info("an ask has no desktop notification", "because", err)
	}
	<-waiting.Done()
	return ctx.Err()
}

// tabToShow is the tab that a session is asking about, or else the one that it last worked in.
func (a *agent) tabToShow(session string) int {
	a.asks.mu.Lock()
	defer a.asks.mu.Unlock()
	tab := 0
	for _, request := range a.asks.open {
		if request.Session == session {
			tab = cmp.Or(request.tab, tab)
		}
	}
	return cmp.Or(tab, a.gateway.LastUsed(session))
}

func (s *asks) add(request *ask) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) >= maxAsks {
		return fmt.Errorf("%d asks await the person, which is the limit", maxAsks)
	}
	s.lastID++
	request.ID = s.lastID
	s.open = append(s.open, request)
	return nil
}

func (s *asks) remove(request *ask) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(other *ask) bool { return other == request })
}

func (s *asks) finish(action control.Action) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := errors.New("no such ask is waiting: `tabwarden status` lists them")
	for _, request := range s.open {
		if cmp.Or(action.Ask, request.ID) == request.ID && cmp.Or(action.Session, request.Session) == request.Session {
			request.done()
			err = nil
		}
	}
	return err
}

func (s *asks) list() []control.Ask {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []control.Ask{}
	for _, request := range s.open {
		list = append(list, request.Ask)
	}
	return list
}
