package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/sites/consent"
	"tabwarden/agent/ui/menu"
)

const (
	maxAsks    = 32
	maxMessage = 500 // characters that are shown
)

// asks are the requests for help that await the person. Each lasts as long as its command waits.
type asks struct {
	mu     sync.Mutex
	lastID atomic.Int64
	open   []*ask
}

type ask struct {
	model.Ask
	tab  int
	done func(declined error)
}

func (a *agent) askActions() actions {
	return actions{
		api.AskPerson: withNoResult(a.ask),
		api.Done:      a.answer,
	}
}

func (a *agent) ask(ctx context.Context, action api.Action) error {
	if action.Tab != 0 {
		if _, err := a.editStrip(ctx, api.Action{Verb: api.List, Session: action.Session, Tab: action.Tab}); err != nil {
			return err
		}
	}
	waiting, done := context.WithCancelCause(ctx)
	defer done(nil)
	request := &ask{Ask: model.Ask{Session: action.Session, Message: plain.Line(action.Message, maxMessage), Since: time.Now()}, tab: action.Tab, done: done}
	if err := a.asks.add(request); err != nil {
		return err
	}
	a.changed()
	defer a.changed()
	defer a.asks.remove(request)
	show := func() { _, _ = a.Do(waiting, api.Action{Verb: api.Show, Session: action.Session}) }
	if err := menu.Notify(waiting, action.Session+" needs you", request.Message, show); err != nil {
		slog.Info("an ask has no desktop notification", "because", err)
	}
	<-waiting.Done()
	if errors.Is(context.Cause(waiting), api.ErrDeclined) {
		return api.ErrDeclined
	}
	return ctx.Err()
}

// allAsks lists the asks for help and those for sites, oldest first.
func (a *agent) allAsks() []model.Ask {
	all := append(a.asks.list(), a.lending.desk.Asks()...)
	slices.SortFunc(all, func(x, y model.Ask) int { return x.ID - y.ID })
	return all
}

// answer answers the asks that an action names, and says what came of those for sites.
func (a *agent) answer(_ context.Context, action api.Action) (result api.Result, err error) {
	named, unclear, err := namedAsks(a.allAsks(), action)
	for _, ask := range named {
		switch {
		case ask.Site == "":
			a.asks.finish(ask.ID, action.No)
		case action.No:
			a.lending.desk.Refuse(ask.ID)
			result.Done = append(result.Done, fmt.Sprintf("%s may not use %s", ask.Session, ask.Site))
		default:
			result.Done = append(result.Done, fmt.Sprintf("%s may use %s", ask.Session, ask.Site))
			if unsaved := a.grant(ask.Session, ask.Site, consent.Yes); unsaved != nil {
				result.Done = append(result.Done, unsaved.Error())
			}
		}
	}
	if len(unclear) == 0 {
		return result, err
	}
	left := "a yes is for one site, and these still wait: " + strings.Join(unclear, ", ") + "; name one with --site and --session"
	if len(named) == 0 {
		return result, errors.New(left)
	}
	return api.Result{Done: []string{left}}, nil
}

// namedAsks finds the asks that an answer is for. A page can raise an ask for a site just as the person
// answers another, so a yes to several asks at once leaves those for sites unclear.
func namedAsks(open []model.Ask, action api.Action) (named []model.Ask, unclear []string, err error) {
	site, err := readSite(action.Site, true)
	if err != nil {
		return nil, nil, err
	}
	open = slices.DeleteFunc(open, func(ask model.Ask) bool {
		return cmp.Or(action.Ask, ask.ID) != ask.ID || cmp.Or(action.Session, ask.Session) != ask.Session || cmp.Or(site, ask.Site) != ask.Site
	})
	if len(open) == 0 {
		return nil, nil, errors.New("no such ask is waiting: `tabwarden status` lists them")
	}
	for _, ask := range open {
		if ask.Site != "" && len(open) > 1 && !action.No {
			unclear = append(unclear, ask.Session+" for "+ask.Site)
		} else {
			named = append(named, ask)
		}
	}
	return named, unclear, nil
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
	request.ID = s.nextID()
	s.open = append(s.open, request)
	return nil
}

func (s *asks) remove(request *ask) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(other *ask) bool { return other == request })
}

func (s *asks) finish(id int, no bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.open {
		if request.ID == id && no {
			request.done(api.ErrDeclined)
		} else if request.ID == id {
			request.done(nil)
		}
	}
}

func (s *asks) nextID() int { return int(s.lastID.Add(1)) }

func (s *asks) list() []model.Ask {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []model.Ask{}
	for _, request := range s.open {
		list = append(list, request.Ask)
	}
	return list
}
