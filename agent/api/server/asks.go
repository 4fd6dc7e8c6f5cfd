package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/consent"
)

const (
	maxAsks    = 32
	maxMessage = 500 // characters that are shown
)

// Asks are what awaits the person: requests for help, each of which lasts as long as its caller waits, and those for sites.
type Asks struct {
	Lender *consent.Lender
	Feed   *activity.Feed
	// LastUsed is the tab that a session last worked in, or 0.
	LastUsed func(session string) int

	mu     sync.Mutex
	lastID atomic.Int64
	open   []*ask
}

type ask struct {
	model.Ask
	outcome chan error // has room for one
}

// Handle adds the verbs that ask and answer.
func (s *Asks) Handle(mux *api.Mux) {
	api.Perform(mux, s.ask)
	api.Handle(mux, s.answer)
	api.Handle(mux, func(_ context.Context, r api.LastUsed) (int, error) { return s.LastUsed(r.Session), nil })
}

func (s *Asks) ask(ctx context.Context, r api.Ask) error {
	request := &ask{outcome: make(chan error, 1), Ask: model.Ask{
		Session: r.Session, Message: plain.Line(r.Message, maxMessage), Since: cmp.Or(r.Since, time.Now()), Tab: r.Tab, Target: r.Target,
	}}
	if err := s.add(request); err != nil {
		return err
	}
	s.Feed.Changed()
	select {
	case outcome := <-request.outcome:
		return outcome
	case <-ctx.Done():
		s.finish(request.ID, nil)
		return api.ErrUnreachable // A caller that is still there to read this has seen the agent stop.
	}
}

// list lists the asks for help and those for sites, oldest first.
func (s *Asks) list() []model.Ask {
	all := append([]model.Ask{}, s.Lender.Asks()...)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.open {
		all = append(all, request.Ask)
	}
	slices.SortStableFunc(all, func(x, y model.Ask) int { return x.ID - y.ID })
	return all
}

// answer answers the asks that a request names, and says what came of those for sites.
func (s *Asks) answer(_ context.Context, r api.Done) (result api.Notes, err error) {
	named, unclear, err := namedAsks(s.list(), r)
	for _, ask := range named {
		switch {
		case ask.Write != nil:
			notes, failure := notesOf(s.Lender.AnswerWrite(ask.ID, answerOf(r)))
			if err = errors.Join(err, failure); failure == nil {
				result.Done = slices.Concat(result.Done, []string{fmt.Sprintf("%s to %s, for %s", answerOf(r), ask.Session, ask.Write)}, notes.Done)
			}
		case ask.Site == "" && r.No:
			s.finish(ask.ID, api.ErrDeclined)
		case ask.Site == "":
			s.finish(ask.ID, nil)
		case r.No:
			s.Lender.Desk.Refuse(ask.ID)
			result.Done = append(result.Done, fmt.Sprintf("%s may not use %s", ask.Session, ask.Site))
		default:
			result.Done = append(result.Done, fmt.Sprintf("%s may use %s", ask.Session, ask.Site))
			if unsaved := s.Lender.Grant(ask.Session, ask.Site, consent.Yes); unsaved != nil {
				result.Done = append(result.Done, unsaved.Error())
			}
		}
	}
	if len(unclear) == 0 {
		return result, err
	}
	left := "a yes is for one site or write, and these still wait: " + strings.Join(unclear, ", ") + "; name one with --ask, or --site and --session"
	if len(named) == 0 {
		return result, errors.New(left)
	}
	return api.Notes{Done: []string{left}}, nil
}

func answerOf(r api.Done) string {
	switch {
	case r.No:
		return consent.No
	case r.Always:
		return consent.YesAlways
	case r.Like:
		return consent.YesToLike
	}
	return consent.Yes
}

// namedAsks finds the asks that an answer is for. A page can raise an ask for a site just as the person
// answers another, so a yes to several asks at once leaves those for sites unclear.
func namedAsks(open []model.Ask, r api.Done) (named []model.Ask, unclear []string, err error) {
	site, err := readSite(r.Site, true)
	if err != nil {
		return nil, nil, err
	}
	open = slices.DeleteFunc(open, func(ask model.Ask) bool {
		return cmp.Or(r.Ask, ask.ID) != ask.ID || cmp.Or(r.Session, ask.Session) != ask.Session || cmp.Or(site, ask.Site) != ask.Site
	})
	if len(open) == 0 {
		return nil, nil, errors.New("no such ask is waiting: `tabwarden status` lists them")
	}
	for _, ask := range open {
		if ask.Site != "" && len(open) > 1 && !r.No {
			unclear = append(unclear, fmt.Sprintf("%s for %s (ask %d)", ask.Session, ask.Site, ask.ID))
		} else {
			named = append(named, ask)
		}
	}
	return named, unclear, nil
}

// latest is a session's newest ask for help that is about a tab, or the zero Ask.
func (s *Asks) latest(session string) model.Ask {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range slices.Backward(s.open) {
		if request.Session == session && (request.Tab != 0 || request.Target != "") {
			return request.Ask
		}
	}
	return model.Ask{}
}

func (s *Asks) add(request *ask) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) >= maxAsks {
		return fmt.Errorf("%d asks await the person, which is the limit", maxAsks)
	}
	request.ID = s.NextID()
	s.open = append(s.open, request)
	return nil
}

// finish takes an ask for help off the list, and gives its caller the outcome.
func (s *Asks) finish(id int, outcome error) {
	defer s.Feed.Changed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.open, func(request *ask) bool { return request.ID == id }); at >= 0 {
		s.open[at].outcome <- outcome
		s.open = slices.Delete(s.open, at, at+1)
	}
}

// NextID numbers an ask.
func (s *Asks) NextID() int { return int(s.lastID.Add(1)) }
