package gate0

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// A search is one run's dealings with the browser. survey finds out what there is, and
// bringForward changes what is in front.
type search struct {
	lease    Lease
	req      Request
	want     target
	timeout  time.Duration
	deadline time.Time

	facts    Facts // at the last look that reached the strip
	tried    []model.Tab
	attempts []proof.Attempt
	judged   *proof.Tab
}

func newSearch(lease Lease, req Request) *search {
	timeout := cmp.Or(req.Timeout, DefaultTimeout)
	return &search{lease: lease, req: req, timeout: timeout, deadline: time.Now().Add(timeout)}
}

// elsewhere says whether another tab, or the same one a little later, might yet pass.
func (f finding) elsewhere() bool {
	switch f.reason {
	case proof.FrontTabNotOwned, proof.FrontTabMismatch, proof.ForeignWindow, proof.PageNotReady, proof.NoOwnedMatch:
		return true
	}
	return false
}

// look judges fresh facts.
func (s *search) look(ctx context.Context) finding {
	facts, err := await(ctx, func() (Facts, error) { return s.lease.Look(ctx) })
	if err != nil || ctx.Err() != nil {
		return s.blame(ctx, err)
	}
	if !checkIdentity(facts).ok() {
		return checkIdentity(facts)
	}
	judge := check
	if s.req.Background {
		judge = checkBehind
	}
	outcome, tab := judge(facts, s.want)
	s.facts, s.judged = facts, tab
	if _, open := facts.Strip.Tab(s.want.tab); s.req.Open != "" && s.want.tab != 0 && !open {
		return found(proof.TabTaken, "the new tab has closed: if the address is a download, it has no page to prove")
	}
	return outcome
}

// lookWhile looks again and again while there is something to wait for. It stops short of the
// deadline of ctx, so that the last look is a whole one, and says what was still wrong.
func (s *search) lookWhile(ctx context.Context, waiting func(finding) bool) finding {
	deadline, _ := ctx.Deadline()
	giveUp := shortOf(deadline, 6, grace/2)
	var awaited finding
	for {
		outcome, late := s.look(ctx), time.Now().After(giveUp)
		switch {
		case late && awaited.elsewhere() && slices.Contains([]proof.Reason{proof.Timeout, proof.ChromeFrozen, proof.ExtensionDown}, outcome.reason):
			return awaited // The wait left this look too little time.
		case late, !outcome.ok() && !outcome.elsewhere(), !waiting(outcome):
			return outcome
		}
		awaited = outcome
		pause(ctx)
	}
}

// note keeps the outcome of the last look as an attempt.
func (s *search) note(attempt proof.Attempt, outcome finding) finding {
	attempt.Reason = outcome.reason
	if outcome.ok() || outcome.elsewhere() {
		attempt.Tab = s.judged
	}
	s.attempts = append(s.attempts, attempt)
	return outcome
}

// blame finds the reason for a call that failed or came too late.
func (s *search) blame(ctx context.Context, err error) finding {
	switch failure, named := errors.AsType[*proof.Failure](err); {
	case named:
		return fault(failure.Reason, failure.Detail)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return found(proof.Timeout, "no verdict within %s: run `tabwarden doctor`, or raise --timeout", s.timeout)
	case ctx.Err() != nil:
		return found(proof.Interrupted, "the run was cancelled before it reached a verdict")
	}
	return fault(proof.AgentUnreachable, err.Error())
}
