package desktop

import (
	"fmt"
	"time"
)

// From CGEventTypes.h.
const (
	hardwareState = 1 // kCGEventSourceStateHIDSystemState
	leftMouseDown = 1
	leftMouseUp   = 2
	keyDown       = 10
	anyInput      = 1<<32 - 1
	commandKey    = 1 << 20
)

// activationTimeout is how long an app has to come forward before it is asked in the other way.
const activationTimeout = 60 * time.Millisecond

// mac asks only for counters and for the front app, which need no Accessibility, Automation or Input
// Monitoring permission. mac_darwin.go binds its calls.
type mac struct {
	frontApp     func() (pid int, err error)
	secondsSince func(state int32, event uint32) float64
	heldKeys     func(state int32) uint64
	// Each of these says whether macOS took the request, and not whether it was granted.
	activateFrom func(pid, from int) bool
	activate     func(pid int) bool
}

// openMac loads nothing without a window server, as over SSH, where a call can abort the process.
func openMac(windowServer bool, bind func() (*mac, error)) (system, error) {
	if !windowServer {
		return nil, fmt.Errorf("there is no window server: %w", ErrUnsupported)
	}
	return bind()
}

func (m *mac) focus() (Focus, error) {
	pid, err := m.frontApp()
	return Focus{PID: pid}, err
}

func (m *mac) give(to Focus) error {
	from, err := m.frontApp()
	if err == nil && m.activateFrom(to.PID, from) && m.comesForward(to.PID) {
		return nil
	}
	if !m.activate(to.PID) {
		return fmt.Errorf("macOS would not activate the app with pid %d, which may have quit", to.PID)
	}
	return nil
}

func (m *mac) comesForward(pid int) bool {
	for giveUp := time.Now().Add(activationTimeout); time.Now().Before(giveUp); time.Sleep(alertPace) {
		if front, err := m.frontApp(); err == nil && front == pid {
			return true
		}
	}
	return false
}

func (m *mac) sinceKey() time.Duration      { return m.since(keyDown) }
func (m *mac) sinceClick() time.Duration    { return m.since(leftMouseDown) }
func (m *mac) idle() (time.Duration, error) { return m.since(anyInput), nil }

// since allows for an event that has never happened, which may be too old for a Duration.
func (m *mac) since(event uint32) time.Duration {
	return time.Duration(min(m.secondsSince(hardwareState, event), longAgo.Seconds()) * float64(time.Second))
}

// A tap on a trackpad is over between two looks, so this asks when the button last moved.
func (m *mac) steering() bool {
	return min(m.since(leftMouseDown), m.since(leftMouseUp)) < 2*calmPace || m.heldKeys(hardwareState)&commandKey != 0
}

func (m *mac) connected() bool { return true }
func (m *mac) close()          {}
