package gate0

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"
)

// grace is what each write to the record, and putting the front tab back, get even when the run's
// time is up.
const grace = time.Second

// Browser is the live side of a run. A call that outlasts its context is abandoned, so the next
// call may overlap it.
type Browser interface {
	// Look establishes the facts afresh. An error means that the agent is unreachable, unless it
	// is a *Failure.
	Look(ctx context.Context) (Facts, error)
	// Activate makes a tab its window's active tab, focuses that window, and returns once Chrome
	// shows it.
	Activate(ctx context.Context, tabID int) error
}

// Record keeps verdicts.
type Record interface {
	// Begin keeps the verdict that stands if the run is killed. The deadline of ctx is the run's.
	Begin(ctx context.Context, v Verdict) (id int64, err error)
	// Finish replaces it with the real one.
	Finish(ctx context.Context, id int64, v Verdict) error
}

// Run makes the check, searches for the tab that the request names if another is in front, and
// records the verdict. A run that fails leaves the front as it found it.
func Run(ctx context.Context, browser Browser, record Record, req Request) Verdict {
	start := time.Now()
	timeout := cmp.Or(req.Timeout, DefaultTimeout)
	deadline := start.Add(timeout)
	host, _ := os.Hostname() // only a label: the machine's id is the proof
	v := Verdict{Time: start, Host: safeText(host), Session: safeText(req.Session), Phase: safeText(req.Phase), Attempts: []Attempt{}}
	v.conclude(found(Interrupted, "the run was stopped before it reached a verdict"))

	id, err := begin(ctx, deadline, record, v)
	if err != nil {
		v.conclude(found(RecordFailed, "the run could not be recorded: %s", explain(err)))
		v.DurationMS = time.Since(start).Milliseconds()
		return v
	}

	s := &search{browser: browser, deadline: deadline, timeout: timeout}
	outcome := s.run(ctx, req)
	v.Attempts, v.Tab = append(v.Attempts, s.attempts...), s.judged
	v.conclude(outcome)
	if !v.Pass {
		v.Message += s.restore(ctx)
	}
	v.DurationMS = time.Since(start).Milliseconds()

	switch err := finish(ctx, deadline, record, id, v); {
	case err != nil && v.Pass:
		v.conclude(found(RecordFailed, "the check passed, but could not be recorded: %s%s", explain(err), s.restore(ctx)))
	case err != nil:
		v.Message += "; nor could this be recorded: " + explain(err)
	}
	return v
}

func begin(ctx context.Context, deadline time.Time, record Record, v Verdict) (int64, error) {
	ctx, cancel := withGrace(ctx, deadline)
	defer cancel()
	return await(ctx, func() (int64, error) { return record.Begin(ctx, v) })
}

func finish(ctx context.Context, deadline time.Time, record Record, id int64, v Verdict) error {
	ctx, cancel := withGrace(ctx, deadline)
	defer cancel()
	return awaitDone(ctx, func() error { return record.Finish(ctx, id, v) })
}

// withGrace gives work that must be done, even for a cancelled run, until the deadline or for the
// grace period, whichever is longer.
func withGrace(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), grace))
}

// await makes a call that is trusted neither to heed ctx nor to return without a panic.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: panicked(cause)}
			}
		}()
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func awaitDone(ctx context.Context, call func() error) error {
	_, err := await(ctx, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

func panicked(cause any) *Failure {
	return &Failure{Panic, fmt.Sprintf("tabwarden has a bug, please report it: %v", cause)}
}

func explain(err error) string {
	if err == context.DeadlineExceeded { //nolint:errorlint // a wrapped one explains itself
		return "time ran out; run `tabwarden doctor`"
	}
	return safeText(err.Error())
}
