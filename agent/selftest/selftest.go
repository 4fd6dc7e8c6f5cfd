// Package selftest tries tabwarden's promises on this machine. It drives the binary itself, and the
// real Chrome, on a home and a profile that it then throws away.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/launchd"
)

// A run ends within two minutes, whatever hangs.
const (
	runLimit     = 100 * time.Second
	cleanUpLimit = 18 * time.Second
	checkLimit   = 35 * time.Second
	pollEvery    = 100 * time.Millisecond
)

// Options say what to try.
type Options struct {
	// Job has the binary to try, and its version. It is installed only if Service is set, and then
	// as a trial, with the throwaway home.
	Job     launchd.Service
	Service bool
	// Chrome says which Chrome to start, and how. Its profile and its port are not used.
	Chrome config.Chrome
	// Progress is told of each check as it starts.
	Progress func(step, steps int, name string)
}

// Run makes the checks and cleans up, even if ctx ends. Its error means that it could not begin.
func Run(ctx context.Context, options Options) (Report, error) {
	box, err := newSandbox(options)
	if err != nil {
		return Report{}, fmt.Errorf("cannot set up a throwaway home: %w", err)
	}
	t := &trial{machine: box, mac: onMac, service: options.Service}
	report := t.run(ctx, options.Progress)
	report.Versions = versions(ctx, options.Job.Version, t.chromeVersion)
	return report, nil
}

// A check tries one thing. It returns what it saw if that was right, and otherwise an error.
type check struct {
	name  string
	needs string // an earlier check that must have passed
	try   func(*trial, context.Context) (string, error)
}

var checks = []check{
	{"launch", "", (*trial).launch},
	{"no_port", "launch", (*trial).noPort},
	{"extension", "launch", (*trial).extension},
	{"isolation", "extension", (*trial).isolation},
	{"background_click", "extension", (*trial).backgroundClick},
	{"popup", "extension", (*trial).popup},
	{"keyboard", "extension", (*trial).keyboard},
	{"gate0", "extension", (*trial).gate0},
	{"agent_killed", "extension", (*trial).agentKilled},
	{"chrome_killed", "extension", (*trial).chromeKilled},
	{"last_window", "extension", (*trial).lastWindow},
}

var serviceChecks = []check{
	{"service_install", "launch", (*trial).serviceInstall},
	{"service_signature", "service_install", (*trial).serviceSignature},
	{"service_killed", "service_install", (*trial).serviceKilled},
	{"service_restart", "service_install", (*trial).serviceRestart},
	{"service_quit", "service_install", (*trial).serviceQuit},
	{"service_uninstall", "service_install", (*trial).serviceUninstall},
}

// notTried is the error of a check that this machine gives no way to make.
type notTried string

func (n notTried) Error() string { return string(n) }

// trial is one run of the checks.
type trial struct {
	machine
	mac           bool
	service       bool
	chromeVersion string
}

var errOutOfTime = errors.New("the run was out of time")

func (t *trial) run(ctx context.Context, progress func(step, steps int, name string)) Report {
	list := checks
	if t.service {
		list = slices.Concat(checks, serviceChecks)
	}
	limited, cancel := context.WithTimeoutCause(ctx, runLimit, errOutOfTime)
	defer cancel()
	var report Report
	for i, c := range list {
		switch {
		case limited.Err() != nil:
			report.add(c.name, 0, "", cutShort(limited))
		case c.needs != "" && !report.passed(c.needs):
			report.add(c.name, 0, "", notTried("it needs "+c.needs+" to pass"))
		default:
			progress(i+1, len(list)+1, c.name)
			began := time.Now()
			seen, err := t.attempt(limited, c)
			report.add(c.name, time.Since(began), seen, err)
		}
	}
	complete := limited.Err() == nil
	if !t.service {
		report.add("service", 0, "", notTried("add --service to try it"))
	}
	if report.count(Fail) > 0 {
		report.Log = t.logs()
	}

	progress(len(list)+1, len(list)+1, "clean_up")
	began := time.Now()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	err := t.cleanUp(grace)
	report.add("clean_up", time.Since(began), "the throwaway Chrome, agent and files are gone", err)
	report.Pass = complete && report.count(Fail) == 0
	return report
}

func (t *trial) attempt(run context.Context, c check) (string, error) {
	ctx, cancel := context.WithTimeout(run, checkLimit)
	defer cancel()
	seen, err := c.try(t, ctx)
	if err != nil && run.Err() != nil {
		return "", cutShort(run)
	}
	return seen, err
}

func cutShort(run context.Context) notTried {
	if errors.Is(context.Cause(run), errOutOfTime) {
		return notTried(errOutOfTime.Error())
	}
	return "the run was interrupted"
}

// final is an error that waiting will not mend.
type final struct{ error }

// eventually calls try until it succeeds. When ctx ends, it returns the last error that was not ctx's doing.
func eventually(ctx context.Context, try func() error) error {
	err := try()
	for err != nil && !errors.As(err, new(final)) && pause(ctx, pollEvery) == nil {
		if next := try(); next == nil || ctx.Err() == nil {
			err = next
		}
	}
	return err
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
