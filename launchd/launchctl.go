package launchd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// launchctl's exit codes.
const (
	codeNotLoaded  = 3
	codeIO         = 5 // already loaded, still unloading, switched off, and more
	codeInProgress = 36
	codeAlready    = 37
	codeNoDomain   = 112
	codeNoService  = 113
	codeDisabled   = 119
	codeNoSession  = 125
)

const (
	unloadTimeout = exitTimeout + 5*time.Second
	loadTimeout   = 10 * time.Second
)

const (
	adviceNoLogin    = "you are not logged in at this Mac's screen, which SSH alone does not do: log in there or through Screen Sharing, then run this again"
	adviceLoginItems = "switch tabwarden on in System Settings > General > Login Items, then run `tabwarden install`"
)

// launchAgent is the manager on macOS. It avoids the library's load and
// unload, which exit 0 when they fail and cannot revive a job after Quit.
type launchAgent struct {
	*host
	label  string
	bundle string
}

func newLaunchAgent(h *host, s Service) launchAgent {
	if s.Trial {
		return launchAgent{h, trialLabel, filepath.Join(s.Home, "tabwarden.app")}
	}
	return launchAgent{h, label, filepath.Join(h.home, "Library/Application Support/tabwarden/tabwarden.app")}
}

func launchctl(args ...string) Command { return append(Command{"launchctl"}, args...) }

func (a launchAgent) domain() string { return fmt.Sprintf("gui/%d", a.uid) }
func (a launchAgent) job() string    { return a.domain() + "/" + a.label }

func (a launchAgent) bootout() Command   { return launchctl("bootout", a.job()) }
func (a launchAgent) allow() Command     { return launchctl("enable", a.job()) }
func (a launchAgent) bootstrap() Command { return launchctl("bootstrap", a.domain(), a.definition()) }

func (a launchAgent) commands(context.Context) (stop, seal, start []Command) {
	return []Command{a.bootout()}, []Command{a.sign()}, []Command{a.allow(), a.bootstrap()}
}

func (a launchAgent) ready(ctx context.Context) error {
	r := a.run(ctx, launchctl("print", a.domain()))
	if r.code == codeNoService {
		return r.fail(adviceNoLogin)
	}
	return launchctlError(r)
}

func (a launchAgent) enable(ctx context.Context) error {
	return launchctlError(a.run(ctx, a.allow()))
}

func (a launchAgent) start(ctx context.Context) error {
	var r result
	_, err := poll(ctx, loadTimeout, func() bool {
		// A job stays loaded after Quit, and then only kickstart revives it.
		r = a.run(ctx, launchctl("kickstart", a.job()))
		if r.code == codeNoService {
			r = a.run(ctx, a.bootstrap())
		}
		return !slices.Contains([]int{codeIO, codeInProgress, codeAlready}, r.code)
	})
	if err != nil {
		return err
	}
	return launchctlError(r)
}

func (a launchAgent) stop(ctx context.Context) error {
	r := a.run(ctx, a.bootout())
	if absent(r) {
		return nil
	}
	if !r.ok() && r.code != codeInProgress && r.code != codeAlready {
		return launchctlError(r)
	}
	// bootout returns before the job has gone.
	gone, err := poll(ctx, unloadTimeout, func() bool {
		return absent(a.run(ctx, launchctl("print", a.job())))
	})
	if gone || err != nil {
		return err
	}
	return fmt.Errorf("launchd has not removed the job after %v: look at `launchctl print %s`, or log out and in again", unloadTimeout, a.job())
}

func (a launchAgent) retire(ctx context.Context) error { return a.stop(ctx) }

// absent reports whether r shows that the job is not loaded. With nobody
// logged in at the screen, it cannot be.
func absent(r result) bool {
	return slices.Contains([]int{codeNotLoaded, codeNoService, codeNoDomain, codeNoSession}, r.code)
}

func launchctlError(r result) error {
	switch r.code {
	case 0:
		return nil
	case notRun:
		return r.fail("launchctl did not run to its end: check that /bin is on your PATH, then run this again")
	case codeNoDomain, codeNoSession:
		return r.fail(adviceNoLogin)
	case codeDisabled:
		return r.fail("the service is switched off: " + adviceLoginItems)
	case codeIO:
		return r.fail("launchd refused the job, most likely because it is switched off: " + adviceLoginItems)
	}
	return r.fail(fmt.Sprintf("launchctl failed: `launchctl error %d` explains its code", r.code))
}
