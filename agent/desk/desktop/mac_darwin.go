package desktop

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
	"github.com/ebitengine/purego/objc"

	"tabwarden/launchd"
)

var open = sync.OnceValues(func() (system, error) { return openMac(launchd.HasDesktop(context.Background()), bindMac) })

func bindMac() (*mac, error) {
	const frameworks = "/System/Library/Frameworks/"
	if _, err := purego.Dlopen(frameworks+"AppKit.framework/AppKit", purego.RTLD_LAZY|purego.RTLD_GLOBAL); err != nil {
		return nil, fmt.Errorf("loading AppKit: %w", err)
	}
	services, err := purego.Dlopen(frameworks+"ApplicationServices.framework/ApplicationServices", purego.RTLD_LAZY)
	if err != nil {
		return nil, fmt.Errorf("loading ApplicationServices: %w", err)
	}
	var processes processManager
	m := &mac{frontApp: processes.front, activateFrom: activateFrom, activate: activate}
	for name, function := range map[string]any{
		"GetFrontProcess":                        &processes.frontProcess,
		"GetProcessPID":                          &processes.processPID,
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
}

// processManager names the front app. NSWorkspace would too, but goes stale in a process with no
// run loop, such as `run --no-menu`.
type processManager struct {
	frontProcess func(serial *[2]uint32) int16
	processPID   func(serial *[2]uint32, pid *int32) int32
}

func (p *processManager) front() (int, error) {
	var (
		serial [2]uint32
		pid    int32
	)
	status := int32(p.frontProcess(&serial))
	if status == 0 {
		status = p.processPID(&serial, &pid)
	}
	if status != 0 {
		return 0, fmt.Errorf("macOS names no front app (status %d)", status)
	}
	return int(pid), nil
}

// activateFrom is the way since macOS 14, which names the app that the keyboard is to come from.
func activateFrom(pid, from int) bool {
	return withApp(pid, func(app objc.ID) bool {
		method, other := objc.RegisterName("activateFromApplication:options:"), runningApp(from)
		return other != 0 && objc.Send[bool](app, objc.RegisterName("respondsToSelector:"), method) && objc.Send[bool](app, method, other, uint(0))
	})
}

func activate(pid int) bool {
	const ignoringOtherApps uint = 1 << 1
	return withApp(pid, func(app objc.ID) bool {
		return objc.Send[bool](app, objc.RegisterName("activateWithOptions:"), ignoringOtherApps)
	})
}

func withApp(pid int, use func(objc.ID) bool) bool {
	runtime.LockOSThread() // An autorelease pool belongs to its thread.
	defer runtime.UnlockOSThread()
	pool := objc.ID(objc.GetClass("NSAutoreleasePool")).Send(objc.RegisterName("new"))
	defer pool.Send(objc.RegisterName("drain"))
	app := runningApp(pid)
	return app != 0 && use(app)
}

func runningApp(pid int) objc.ID {
	return objc.ID(objc.GetClass("NSRunningApplication")).Send(objc.RegisterName("runningApplicationWithProcessIdentifier:"), int32(pid))
}
