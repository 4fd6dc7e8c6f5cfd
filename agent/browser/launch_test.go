package browser

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// live plays one Chrome's life on the fake clock, and returns the wait before the next.
func (l *launches) live(life time.Duration, answers, crashes bool) time.Duration {
	time.Sleep(time.Until(l.notBefore))
	l.started = time.Now()
	l.sawChrome()
	time.Sleep(life)
	if answers {
		l.sawHealthy()
	}
	l.sawNone(crashes)
	return time.Until(l.notBefore)
}

func TestCrashLoopBacksOffAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			l     launches
			waits []float64
		)
		for range 100 {
			waits = append(waits, l.live(time.Second, true, true).Seconds())
		}
		if got := slices.Compact(waits[2:]); !slices.Equal(got, []float64{0, 2, 4, 8, 16, 32, 60}) || !l.looping() {
			t.Errorf("from the third crash on, the waits are %v", got)
		}
		if wait := l.live(2*shortLife, true, true); wait != 0 || l.looping() {
			t.Errorf("after a long life, the wait is %v", wait)
		}
	})
}

func TestWhatCountsAsAFailedStart(t *testing.T) {
	for name, c := range map[string]struct {
		life                        time.Duration
		answers, crashes, signingIn bool
		failures                    int
		wait                        time.Duration
	}{
		"an early crash":        {life: time.Second, answers: true, crashes: true, failures: 1},
		"a late crash":          {life: time.Hour, answers: true, crashes: true},
		"an exit with no word":  {life: time.Second, failures: 1, wait: quitGrace},
		"the person quits":      {life: time.Second, answers: true, wait: quitGrace},
		"the end of signing in": {life: time.Second, signingIn: true, wait: quitGrace},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := launches{signingIn: c.signingIn}
			wait := l.live(c.life, c.answers, c.crashes)
			l.sawNone(c.crashes) // Seeing the same absence again changes nothing.
			if l.failures != c.failures || wait != c.wait {
				t.Errorf("%s: got %d failures and a wait of %v", name, l.failures, wait)
			}
		})
	}
}

func TestLaunchIsUnderWayOnlyForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		running, ended := make(chan struct{}), make(chan struct{})
		close(ended)
		for name, c := range map[string]struct {
			launches
			want bool
		}{
			"running": {launches{command: running, started: time.Now()}, true},
			"stuck":   {launches{command: running, started: time.Now().Add(-startTimeout)}, false},
			"ended":   {launches{command: ended, started: time.Now()}, false},
			"none":    {},
		} {
			if got := c.underWay(); got != c.want {
				t.Errorf("%s: got %v", name, got)
			}
		}
	})
}
