package gate0

import (
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/agent/owner"
)

// A search is one run's dealings with the browser.
type search struct {
	browser  Browser
	timeout  time.Duration
	deadline time.Time
	want     target

	before   owner.Strip // as the run found it
	strip    owner.Strip // at the last look
	tried    []owner.Tab
	attempts []Attempt
	judged   *Tab
}

func (s *search) run(ctx context.Context, req Request) (outcome finding) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = s.blame(ctx, panicked(cause))
		}
	}()
	var err error
	if s.want, err = req.target(); err != nil {
		return fault(BadConfig, err.Error())
	}
	ctx, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	outcome = s.look(ctx, Attempt{})
	if !wrongTab(outcome) || !s.want.namesTab() || req.NoRecover {
		return outcome
	}
	s.before = s.strip
	return s.tryCandidates(ctx)
}

func wrongTab(f finding) bool { return f.reason == FrontTabNotOwned || f.reason == FrontTabMismatch }

func (s *search) tryCandidates(ctx context.Context) finding {
	// Stopping early leaves time to put the front back before the deadline.
	ctx, cancel := context.WithDeadline(ctx, s.deadline.Add(-min(s.timeout/5, grace)))
	defer cancel()
	for {
		tab, ok := s.next()
		if !ok {
			return s.exhausted()
		}
		if ctx.Err() != nil {
			return s.blame(ctx, ctx.Err())
		}
		outcome := s.try(ctx, tab)
		if outcome.reason == OK && s.judged.ID == tab.ID {
			return found(OK, "activated %s", s.judged.place())
		}
		if !wrongTab(outcome) {
			return outcome
		}
	}
}

// next is the first owned match not yet tried. It reads the latest strip, because tabs open, close
// and change hands during a search.
func (s *search) next() (owner.Tab, bool) {
	for _, tab := range s.strip.Tabs {
		tried := slices.ContainsFunc(s.tried, func(t owner.Tab) bool { return t.ID == tab.ID })
		if !tried && s.want.matches(tab) && s.want.owns(tab) {
			return tab, true
		}
	}
	return owner.Tab{}, false
}

func (s *search) try(ctx context.Context, tab owner.Tab) finding {
	s.tried = append(s.tried, tab)
	attempt := Attempt{Activated: tab.ID}
	if err := s.activate(ctx, tab); err != nil {
		attempt.Error = explain(err)
		if failure, ok := errors.AsType[*Failure](err); ok && failure.Reason == Panic {
			return s.note(attempt, s.blame(ctx, err))
		}
		// The tab may merely have closed. The look tells that from a Chrome that has gone.
	}
	return s.look(ctx, attempt)
}

func (s *search) activate(ctx context.Context, tab owner.Tab) error {
	return awaitDone(ctx, func() error { return s.browser.Activate(ctx, tab.ID) })
}

func (s *search) look(ctx context.Context, attempt Attempt) finding {
	facts, err := await(ctx, func() (Facts, error) { return s.browser.Look(ctx) })
	if err != nil || ctx.Err() != nil {
		return s.note(attempt, s.blame(ctx, err))
	}
	outcome, front := check(facts, s.want)
	if front != nil {
		s.strip, s.judged, attempt.Tab = facts.Strip, front, front
	}
	return s.note(attempt, outcome)
}

func (s *search) note(attempt Attempt, outcome finding) finding {
	attempt.Reason = outcome.reason
	s.attempts = append(s.attempts, attempt)
	return outcome
}

// blame finds the reason for a call that failed or came too late.
func (s *search) blame(ctx context.Context, err error) finding {
	switch failure, named := errors.AsType[*Failure](err); {
	case named:
		return fault(failure.Reason, failure.Detail)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return found(Timeout, "no verdict within %s: run `tabwarden doctor`, or raise --timeout", s.timeout)
	case ctx.Err() != nil:
		return found(Interrupted, "the run was cancelled before it reached a verdict")
	}
	return fault(AgentUnreachable, err.Error())
}

func (s *search) exhausted() finding {
	switch {
	case len(s.tried) > 0:
		return found(NoOwnedMatch, "no tab with %s stayed in front and in %s (%d tried): try again, or run `tabwarden doctor`", s.want.name(), s.want.group(), len(s.tried))
	case slices.ContainsFunc(s.strip.Tabs, s.want.matches):
		return found(NoOwnedMatch, "no tab with %s is in %s: drag one in, or use `tabwarden claim`", s.want.name(), s.want.group())
	}
	return found(NoOwnedMatch, "there is no tab with %s: open one in %s", s.want.name(), s.want.group())
}

// restore undoes the search's activations. It returns what the verdict's message must add if that
// failed.
func (s *search) restore(ctx context.Context) string {
	ctx, cancel := withGrace(ctx, time.Now())
	defer cancel()
	var trouble string
	for _, tab := range s.displaced() {
		if err := s.activate(ctx, tab); err != nil {
			trouble = "; the tabs could not be put back as they were: " + explain(err)
		}
	}
	return trouble
}

// displaced lists the tabs that were active in the windows that the search touched. The front tab
// comes last, because each activation takes the focus.
func (s *search) displaced() []owner.Tab {
	if len(s.tried) == 0 {
		return nil
	}
	front, _ := s.before.Front()
	var tabs []owner.Tab
	for _, tab := range s.before.Tabs {
		touched := slices.ContainsFunc(s.tried, func(t owner.Tab) bool { return t.Window == tab.Window })
		if touched && tab.Active && tab.ID != front.ID {
			tabs = append(tabs, tab)
		}
	}
	return append(tabs, front)
}
