package link

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/model/latest"
)

// A flaky service fails whenever it is broken.
type flaky struct{ broken latest.Value[bool] }

func (*flaky) String() string { return "waking tabs" }

func (f *flaky) Serve(ctx context.Context) error {
	f.broken.Await(ctx, func(broken bool) bool { return broken })
	time.Sleep(10 * time.Millisecond)
	return errors.New("the connection was refused")
}

func TestOnlyALastingFailureIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var monitor Monitor
		var service flaky
		chrome, end := context.WithCancel(monitor.Over(t.Context()))
		go func() { _ = Keep(chrome, &service) }()
		after := func(broken bool, span time.Duration, want ...string) {
			t.Helper()
			service.broken.Set(broken)
			time.Sleep(span)
			if got := monitor.Failing.Get(); !slices.Equal(got, want) {
				t.Errorf("broken %v for %s: got %q, want %q", broken, span, got, want)
			}
		}
		for range 3 {
			after(true, failingFor/2)
			after(false, 2*quietFor)
		}
		after(true, 2*failingFor, "waking tabs")
		after(true, time.Minute, "waking tabs")
		after(false, 2*quietFor)
		after(true, 2*failingFor, "waking tabs")
		end()
		after(true, time.Second)
	})
}
