package gate0

import (
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// TypingPause is how long the keyboard must have been still before a run changes what is in front.
const TypingPause = 1500 * time.Millisecond

// focusPatience is how long the window manager gets to raise a window.
const focusPatience = time.Second

// bringForward tries each owned match in front, until one passes. The run has its turn.
func (s *search) bringForward(ctx context.Context) finding {
	// Stopping early leaves time to put the front back before the deadline.
	ctx, cancel := context.WithDeadline(ctx, shortOf(s.deadline, 5, grace))
	defer cancel()
	outcome := s.lookWhile(ctx, func(outcome finding) bool { return !outcome.ok() && s.maySearch() && s.facts.Typing })
	if outcome.elsewhere() && s.maySearch() && s.facts.Typing {
		outcome = typing("did not stop")
	}
	if !outcome.elsewhere() || !s.maySearch() {
		return s.note(proof.Attempt{}, outcome)
	}
	s.before = s.facts.Strip
	for {
		tab, ok := s.next()
		switch {
		case !ok && len(s.tried) > 0 && (outcome.reason == proof.PageNotReady || outcome.reason == proof.ForeignWindow):
			return outcome
		case !ok:
			return s.exhausted()
		case ctx.Err() != nil:
			return s.blame(ctx, ctx.Err())
		}
		switch outcome = s.try(ctx, tab); {
		case s.facts.Typing:
			return typing("began")
		case outcome.ok() && s.judged.ID == tab.ID:
			return found(proof.OK, "activated %s", s.judged.Place())
		case !outcome.elsewhere():
			return outcome
		}
	}
}

func typing(verb string) finding {
	return found(proof.PersonTyping, "the person %s typing, and their keys would have gone to the worker's page: try later, raise --timeout, or use --background", verb)
}

// next is the first owned match, not yet tried, that would pass in front. It reads the latest
// strip, because tabs open, close and change hands during a search.
func (s *search) next() (model.Tab, bool) {
	for _, tab := range s.facts.Strip.Tabs {
		tried := slices.ContainsFunc(s.tried, func(t model.Tab) bool { return t.ID == tab.ID })
		page := s.facts.Pages[tab.ID]
		if !tried && s.want.fits(tab) && (page.live() || page == Unloaded) && checkPause(s.facts, tab.Session()).ok() {
			return tab, true
		}
	}
	return model.Tab{}, false
}

func (s *search) try(ctx context.Context, tab model.Tab) finding {
	s.tried = append(s.tried, tab)
	attempt := proof.Attempt{Activated: tab.ID}
	if err := s.activate(ctx, tab); err != nil {
		attempt.Error = explain(err)
		if failure, ok := errors.AsType[*proof.Failure](err); ok && (failure.Reason == proof.Panic || failure.Reason == proof.NoTurn) {
			return s.note(attempt, s.blame(ctx, err))
		}
		// The tab may merely have closed. The look tells that from a Chrome that has gone.
	}
	shown := time.Now()
	return s.note(attempt, s.lookWhile(ctx, func(outcome finding) bool {
		now, _ := s.facts.Strip.Tab(tab.ID)
		if outcome.ok() || !now.Active || attempt.Error != "" {
			return false
		}
		if now.Window != s.facts.Strip.FocusedWindow || s.facts.Covered {
			return time.Since(shown) < focusPatience
		}
		return s.promising(now)
	}))
}

func (s *search) activate(ctx context.Context, tab model.Tab) error {
	return awaitDone(ctx, func() error { return s.browser.Activate(ctx, tab.ID) })
}

func (s *search) exhausted() finding {
	if len(s.tried) > 0 {
		return found(proof.NoOwnedMatch, "no tab with %s stayed in front and in %s (%d tried): try again, or run `tabwarden doctor`", s.want.name(), s.want.group(), len(s.tried))
	}
	outcome, tab := checkAbsence(s.facts, s.want)
	if tab != nil {
		s.judged = tab
	}
	return outcome
}

// restore undoes the search's activations.
func (s *search) restore(ctx context.Context) (err error) {
	ctx, cancel := withGrace(ctx, time.Now())
	defer cancel()
	for _, tab := range s.displaced() {
		if trouble := s.activate(ctx, tab); trouble != nil {
			err = trouble
		}
	}
	return err
}

// displaced lists the tabs that were active in the windows that the search touched. The front tab
// comes last, because each activation takes the focus.
func (s *search) displaced() []model.Tab {
	if len(s.tried) == 0 {
		return nil
	}
	front, _ := s.before.Front()
	var tabs []model.Tab
	for _, tab := range s.before.Tabs {
		touched := slices.ContainsFunc(s.tried, func(t model.Tab) bool { return t.Window == tab.Window })
		if touched && tab.Active && tab.ID != front.ID {
			tabs = append(tabs, tab)
		}
	}
	return append(tabs, front)
}
