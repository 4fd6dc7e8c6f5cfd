package gate0

import (
	"context"
	"os"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// grace is what each write to the record, and putting the front tab back, get even when the run's
// time is up.
const grace = time.Second

// endTimeout covers closing a tab, whose page gets a moment to unload.
const endTimeout = 3 * time.Second

// A run is one verdict in the making.
type run struct {
	*search
	record  Record
	id      int64
	verdict proof.Verdict
	turn    string    // its name, once the run has it
	held    model.Tab // once the work has begun
}

// Run makes the check, searches for the tab that the request names if another is in front, does
// the request's work, and records the verdict. A run that fails leaves the front as it found it.
func Run(ctx context.Context, lease Lease, record Record, req Request) proof.Verdict {
	host, _ := os.Hostname() // only a label: the machine's id is the proof
	r := &run{search: newSearch(lease, req), record: record, verdict: proof.Verdict{
		Time: time.Now(), Host: safeText(host), Session: safeText(req.OwnSession()), Phase: safeText(req.Phase), Background: req.Background,
		Profile: safeText(req.Profile), Opened: safeAddress(req.Open),
	}}
	r.conclude(found(proof.Interrupted, "the run was stopped before it reached a verdict"))
	var err error
	r.id, err = begin(ctx, r.deadline, record, r.verdict)
	if err != nil {
		r.conclude(found(proof.RecordFailed, "the run could not be recorded: %s", explain(err)))
		return r.verdict
	}

	outcome := r.attempt(ctx)
	// A pass with no work leaves its tab in front, for the work that comes after.
	stays := outcome.ok() && req.Work == nil
	if !stays {
		r.conclude(outcome)
		outcome.message += r.picture(ctx) + r.undo(ctx)
	}
	r.conclude(outcome)
	switch err := finish(ctx, r.deadline, record, r.id, r.verdict); {
	case err != nil && stays:
		r.conclude(found(proof.RecordFailed, "the check passed, but could not be recorded: %s%s", explain(err), r.undo(ctx)))
	case err != nil && outcome.ok():
		r.conclude(found(proof.RecordFailed, "%s, but that could not be recorded: %s", outcome.message, explain(err)))
	case err != nil:
		r.verdict.Message += "; nor could this be recorded: " + explain(err)
	case stays:
		_ = r.endLease(ctx, false) // The verdict is on record, and it was true.
	}
	return r.verdict
}

func (r *run) attempt(ctx context.Context) (outcome finding) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = r.blame(ctx, panicked(cause))
		}
	}()
	if r.req.Mistake != nil {
		return fault(proof.Misuse, r.req.Mistake.Error())
	}
	var err error
	r.want, err = r.req.target()
	if err != nil {
		return fault(proof.BadConfig, err.Error())
	}
	outcome, needsFront := r.survey(ctx)
	if needsFront {
		if turn := r.takeTurn(ctx, !outcome.ok()); !turn.ok() {
			return turn
		}
		outcome = r.bringForward(ctx)
	}
	if outcome.ok() && r.req.Work != nil {
		return r.hold(ctx)
	}
	return outcome
}

// takeTurn waits until no other run may change the front, and, for a run that will, for a pause in typing.
func (r *run) takeTurn(ctx context.Context, changesFront bool) finding {
	limit := r.req.MaxWait
	if limit == 0 {
		limit = time.Until(r.deadline) * 4 / 5
	} else if noted := r.extend(ctx, "as it waited for its turn", r.deadline.Add(limit)); !noted.ok() {
		return noted
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, limit+time.Until(r.deadline)/5)
	defer cancel()
	turn := Turn{Wait: limit, Keep: r.timeout + r.req.maxHold()}
	if changesFront {
		turn.Pause = r.req.pause()
	}
	var err error
	r.turn, err = await(ctx, func() (string, error) { return r.lease.TakeTurn(ctx, turn) })
	waited := time.Since(start)
	r.verdict.WaitedMS = waited.Milliseconds()
	if r.req.MaxWait > 0 {
		r.deadline = r.deadline.Add(waited)
	}
	if err == nil {
		return allWell
	}
	if outcome := r.blame(ctx, err); outcome.reason != proof.PersonTyping {
		return outcome
	}
	return r.stillTyping()
}

// extend records how far a long run has come, in case it is killed.
func (r *run) extend(ctx context.Context, stage string, until time.Time) finding {
	r.conclude(found(proof.Interrupted, "the run was killed %s", stage))
	ctx, cancel := withGrace(ctx, r.deadline)
	defer cancel()
	v := r.verdict
	if err := awaitDone(ctx, func() error { return r.record.Extend(ctx, r.id, v, until) }); err != nil {
		return found(proof.RecordFailed, "the run could not be recorded: %s", explain(err))
	}
	return allWell
}

func (r *run) conclude(outcome finding) {
	r.verdict.Attempts, r.verdict.Tab = append([]proof.Attempt{}, r.attempts...), r.judged
	r.verdict.DurationMS = time.Since(r.verdict.Time).Milliseconds()
	r.verdict.Pass, r.verdict.Reason, r.verdict.Message = outcome.ok(), outcome.reason, outcome.message
	// Bringing its own new tab forward is no recovery.
	r.verdict.Recovered = outcome.ok() && r.req.Open == "" && len(r.tried) > 0
}

// undo leaves the screen as the run found it. It returns what the verdict's message must add if
// that failed.
func (r *run) undo(ctx context.Context) string {
	if err := r.endLease(ctx, true); err != nil {
		return "; the tabs could not be put back as they were: " + explain(err)
	}
	return ""
}

func (r *run) endLease(ctx context.Context, undo bool) error {
	ctx, cancel := withGrace(ctx, time.Now().Add(endTimeout))
	defer cancel()
	return awaitDone(ctx, func() error { return r.lease.End(ctx, undo) })
}

func begin(ctx context.Context, deadline time.Time, record Record, v proof.Verdict) (int64, error) {
	ctx, cancel := withGrace(ctx, deadline)
	defer cancel()
	return await(ctx, func() (int64, error) { return record.Begin(ctx, v) })
}

func finish(ctx context.Context, deadline time.Time, record Record, id int64, v proof.Verdict) error {
	ctx, cancel := withGrace(ctx, deadline)
	defer cancel()
	return awaitDone(ctx, func() error { return record.Finish(ctx, id, v) })
}
