package desktop

import (
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestMacLoadsNothingWithoutAWindowServer(t *testing.T) {
	for _, windowServer := range []bool{false, true} {
		var bound bool
		_, err := openMac(windowServer, func() (*mac, error) {
			bound = true
			return &mac{}, nil
		})
		if bound != windowServer || errors.Is(err, ErrUnsupported) == windowServer {
			t.Errorf("with a window server %v: bound %v, %v", windowServer, bound, err)
		}
	}
}

func TestMacTriesItsOtherActivation(t *testing.T) {
	for name, c := range map[string]struct{ taken, granted, wantOther bool }{
		"the first works": {true, true, false}, "it is refused": {false, false, true}, "it is taken and ignored": {true, false, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			front, other := chrome.PID, false
			m := mac{
				frontApp: func() (int, error) { return front, nil },
				activateFrom: func(pid, from int) bool {
					if c.granted && from == front {
						front = pid
					}
					return c.taken
				},
				activate: func(pid int) bool {
					front, other = pid, true
					return true
				},
			}
			if err := m.give(terminal); err != nil || front != terminal.PID || other != c.wantOther {
				t.Errorf("%s: app %d is in front, the other call was made: %v, %v", name, front, other, err)
			}
		})
	}
}

func TestMacCountsKeysApartFromOtherInput(t *testing.T) {
	seconds := map[uint32]float64{keyDown: 2.5, leftMouseDown: math.MaxFloat64}
	m := mac{secondsSince: func(_ int32, event uint32) float64 { return seconds[event] }}
	if key, click := m.sinceKey(), m.sinceClick(); key != 2500*time.Millisecond || click != longAgo {
		t.Errorf("got %v and %v", key, click)
	}
}
