package cdp

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

type roundTripper func() error

func (f roundTripper) RoundTrip(*http.Request) (*http.Response, error) { return nil, f() }

func TestDialsAreLimitedAndAResetIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		failure        error
		failing, tries int32
		fails          bool
	}{{syscall.ECONNRESET, 2, 3, false}, {syscall.ECONNRESET, 99, dialTries, true}, {syscall.ECONNREFUSED, 99, 1, true}} {
		synctest.Test(t, func(t *testing.T) {
			var (
				atOnce atomic.Int32
				dials  sync.WaitGroup
			)
			turns := make(chan struct{}, maxDials)
			for range 40 {
				dials.Go(func() {
					tries := int32(0)
					g := &gentle{turns: turns, next: roundTripper(func() error {
						defer atOnce.Add(-1)
						if atOnce.Add(1) > maxDials {
							t.Error("too many at once")
						}
						time.Sleep(time.Millisecond)
						if tries++; tries <= c.failing {
							return c.failure
						}
						return nil
					})}
					_, err := g.RoundTrip(&http.Request{Method: http.MethodGet}) //nolint:bodyclose // There is no response.
					if errors.Is(err, c.failure) != c.fails || tries != c.tries {
						t.Errorf("%+v: %v after %d tries", c, err, tries)
					}
				})
			}
			dials.Wait()
		})
	}
}
