package gate0

import (
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

const (
	// TypingPause is how long the keyboard must have been still before a run changes what is in front.
	TypingPause = 1500 * time.Millisecond
	// WritingPause is how long it must have been still in the person's own tabs and apps, where they
	// may only be thinking. A run with a terminal is the person's own, and does without.
	WritingPause = 30 * time.Second
)

// focusTimeout is how long the window manager gets to raise a window.
const focusTimeout = time.Second

// bringForward tries each owned match in front, until one passes. The run has its turn.
func (s *search) bringForward(ctx context.Context) finding {
	// Stopping early leaves time to put the front back before the deadline.
	ctx, cancel := context.WithDeadline(ctx, shortOf(s.deadline, 5, grace))
	defer cancel()
	mustWait := func(outcome finding) bool {
		return outcome.elsewhere() && s.maySearch() && (s.facts.Typing || s.facts.Writing && !s.req.Terminal)
	}
	outcome := s.lookWhile(ctx, mustWait)
	if mustWait(outcome) {
		outcome = s.stillTyping()
	}
	if !outcome.elsewhere() || !s.maySearch() {
		return s.note(proof.Attempt{}, outcome)
	}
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
		outcome = s.try(ctx, tab)
		switch {
		case s.facts.Typing:
			return typing("began to type")
		case outcome.ok() && s.judged.ID == tab.ID:
			return found(proof.OK, "activated %s", s.judged.Place())
		case !outcome.elsewhere():
			return outcome
		}
	}
}

func (s *search) stillTyping() finding { return typing("has typed within " + s.req.pause().String()) }

func typing(what string) finding {
	return found(proof.PersonTyping, "the person %s, and their keys could have gone to the worker's page: use --background, raise --max-wait, or try later", what)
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
	if err := awaitDone(ctx, func() error { return s.lease.Activate(ctx, tab.ID) }); err != nil {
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
			return time.Since(shown) < focusTimeout
		}
		return s.promising(now)
	}))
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
