package desktop

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/ebitengine/purego"
	"github.com/ebitengine/purego/objc"
)

// From CGEventTypes.h.
const (
	hardwareState = 1 // kCGEventSourceStateHIDSystemState
	leftMouseDown = 1
	leftMouseUp   = 2
	keyDown       = 10
	commandKey    = 1 << 20
)

// mac asks only for counters and for the front app, which need no Accessibility, Automation or Input
// Monitoring permission. NSWorkspace would name the front app too, but goes stale in a process
// with no run loop, such as `run --no-menu`.
type mac struct {
	frontProcess func(serial *[2]uint32) int16
	processPID   func(serial *[2]uint32, pid *int32) int32
	secondsSince func(state int32, event uint32) float64
	heldKeys     func(state int32) uint64
}

var open = sync.OnceValues(func() (system, error) {
	const frameworks = "/System/Library/Frameworks/"
	if _, err := purego.Dlopen(frameworks+"AppKit.framework/AppKit", purego.RTLD_LAZY|purego.RTLD_GLOBAL); err != nil {
		return nil, fmt.Errorf("loading AppKit: %w", err)
	}
	services, err := purego.Dlopen(frameworks+"ApplicationServices.framework/ApplicationServices", purego.RTLD_LAZY)
	if err != nil {
		return nil, fmt.Errorf("loading ApplicationServices: %w", err)
	}
	m := &mac{}
	for name, function := range map[string]any{
		"GetFrontProcess":                        &m.frontProcess,
		"GetProcessPID":                          &m.processPID,
		"CGEventSourceSecondsSinceLastEventType": &m.secondsSince,
		"CGEventSourceFlagsState":                &m.heldKeys,
	} {
		address, err := purego.Dlsym(services, name)
		if err != nil {
			return nil, fmt.Errorf("this macOS has no %s: %w", name, err)
		}
		purego.RegisterFunc(function, address)
	}
	return m, nil
})

func (m *mac) focus() (Focus, error) {
	var (
		serial [2]uint32
		pid    int32
	)
	status := int32(m.frontProcess(&serial))
	if status == 0 {
		status = m.processPID(&serial, &pid)
	}
	if status != 0 {
		return Focus{}, fmt.Errorf("macOS names no front app (status %d)", status)
	}
	return Focus{PID: int(pid)}, nil
}

func (m *mac) give(to Focus) error {
	front, err := m.focus()
	if err != nil {
		return err
	}
	runtime.LockOSThread() // An autorelease pool belongs to its thread.
	defer runtime.UnlockOSThread()
	pool := objc.ID(objc.GetClass("NSAutoreleasePool")).Send(objc.RegisterName("new"))
	defer pool.Send(objc.RegisterName("drain"))

	app := runningApp(to.PID)
	if app == 0 {
		return fmt.Errorf("the app with pid %d has quit", to.PID)
	}
	// Since macOS 14, a request should name the app that the keyboard is to come from.
	handOver := objc.RegisterName("activateFromApplication:options:")
	if from := runningApp(front.PID); from != 0 && objc.Send[bool](app, objc.RegisterName("respondsToSelector:"), handOver) && objc.Send[bool](app, handOver, from, uint(0)) {
		return nil
	}
	const ignoringOtherApps uint = 1 << 1
	if !objc.Send[bool](app, objc.RegisterName("activateWithOptions:"), ignoringOtherApps) {
		return fmt.Errorf("macOS would not activate the app with pid %d", to.PID)
	}
	return nil
}

func runningApp(pid int) objc.ID {
	return objc.ID(objc.GetClass("NSRunningApplication")).Send(objc.RegisterName("runningApplicationWithProcessIdentifier:"), int32(pid))
}

func (m *mac) sinceKey() (time.Duration, error) { return m.since(keyDown), nil }

func (m *mac) since(event uint32) time.Duration {
	const longAgo = 1e6 // An event that has never happened may be too old for a Duration.
	return time.Duration(min(m.secondsSince(hardwareState, event), longAgo) * float64(time.Second))
}

// A tap on a trackpad is over between two looks, so this asks when the button last moved.
func (m *mac) steering() bool {
	return min(m.since(leftMouseDown), m.since(leftMouseUp)) < 2*calmPace || m.heldKeys(hardwareState)&commandKey != 0
}

func (m *mac) close() {}
