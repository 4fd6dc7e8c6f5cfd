package gate0

import (
	"context"
	"fmt"
	"time"

	"tabwarden/agent/model/proof"
)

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

func panicked(cause any) *proof.Failure {
	return &proof.Failure{Reason: proof.Panic, Detail: fmt.Sprintf("tabwarden has a bug, please report it: %v", cause)}
}

func explain(err error) string {
	if err == context.DeadlineExceeded { //nolint:errorlint // a wrapped one explains itself
		return "time ran out; run `tabwarden doctor`"
	}
	return safeText(err.Error())
}

// pause is the rest between two looks of a run that waits for something.
func pause(ctx context.Context) {
	select {
	case <-time.After(50 * time.Millisecond):
	case <-ctx.Done():
	}
}

// shortOf is a deadline less a share of the time that is left until it, of at most most.
func shortOf(deadline time.Time, share int, most time.Duration) time.Time {
	return deadline.Add(-min(time.Until(deadline)/time.Duration(share), most))
}
