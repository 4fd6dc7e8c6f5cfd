// Package launchd runs the agent as a per-user service: a LaunchAgent on macOS
// and a systemd user unit on Linux. Either one starts at login, restarts after
// a crash, stays down after Quit and leaves Chrome running.
package launchd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"
)

const (
	restartDelay  = 10 * time.Second // between the starts of an agent that keeps crashing
	exitTimeout   = 20 * time.Second // from SIGTERM to SIGKILL
	answerTimeout = 30 * time.Second // outlasts restartDelay
	probeTimeout  = 2 * time.Second
)

var (
	errNotInstalled = errors.New("the service is not installed: run `tabwarden install`")
	errSudo         = errors.New("the service belongs to your own login, not to root: run this again without sudo")
	errByHand       = errors.New("an agent is running outside the service: quit that `tabwarden run`, then run this again")
)

// Service is the job that runs `tabwarden run`. Its paths must be absolute.
//
// Every method that stops the job waits for it to go, so none of them is for
// the agent itself to call.
type Service struct {
	Binary  string            // the program to install; the job runs a copy
	Home    string            // the job's TABWARDEN_HOME
	Version string            // shown for the app bundle
	Icon    []byte            // the app bundle's .icns file
	LogDir  string            // gets crash.log, the job's stdout and stderr
	Env     map[string]string // added to the job's environment

	// Trial makes this a job beside the real one, under a name of its own. It
	// keeps its copy of the binary in Home.
	Trial bool

	// Warn, if set, is told of a failure that the service can run with.
	Warn func(error)

	// Answers returns nil once the agent answers on its socket.
	Answers func(context.Context) error

	host *host // nil means this machine
}

// A manager is launchd or systemd.
type manager interface {
	// definition is the path of the plist or the unit.
	definition() string
	// owned lists what Uninstall deletes.
	owned() []string
	// files is what an installation of s consists of, the definition last, each
	// marked if it differs from the disk.
	files(ctx context.Context, s Service) ([]File, error)
	// commands is what stop, seal, and then enable and start, change the system with.
	commands(ctx context.Context) (stop, seal, start []Command)
	// seal finishes the files that have just been written.
	seal(ctx context.Context) error

	// ready explains why the job cannot be started from here, if it cannot.
	ready(ctx context.Context) error
	enable(ctx context.Context) error
	start(ctx context.Context) error
	// stop returns once the job's process has gone.
	stop(ctx context.Context) error
	// retire stops the job for good, ahead of the deletion of its files.
	retire(ctx context.Context) error
}

// Install installs or upgrades the service, starts it and waits for the agent
// to answer. When nothing differs, a running agent is left alone.
func (s Service) Install(ctx context.Context) error {
	h, m, err := s.open()
	if err != nil {
		return err
	}
	files, err := s.files(ctx, m)
	if err != nil {
		return err
	}
	if err := m.ready(ctx); err != nil {
		return err
	}
	if anyChanged(files) {
		// launchd can pin a loaded job to its binary's hash, and kill the new one.
		if err := s.stop(ctx, m); err != nil {
			return err
		}
		if err := write(h, files, m.definition()); err != nil {
			return err
		}
		if err := m.seal(ctx); err != nil && s.Warn != nil {
			s.Warn(err)
		}
	}
	if err := m.enable(ctx); err != nil {
		return err
	}
	return s.start(ctx, m)
}

// Uninstall stops the service and deletes what Install wrote. Home, LogDir and
// Chrome are left alone. It succeeds when nothing is installed.
func (s Service) Uninstall(ctx context.Context) error {
	_, m, err := s.open()
	if err != nil {
		return err
	}
	if err := m.retire(ctx); err != nil {
		return err
	}
	for _, path := range m.owned() {
		if err := os.RemoveAll(path); err != nil {
			return fmt.Errorf("%w: delete it by hand, then run this again", err)
		}
	}
	return nil
}

// Start starts the service unless an agent is running, and waits for it to answer.
func (s Service) Start(ctx context.Context) error {
	m, err := s.installed()
	if err != nil {
		return err
	}
	if err := m.ready(ctx); err != nil {
		return err
	}
	return s.start(ctx, m)
}

// Stop stops the service until the next Start or login. Chrome keeps running.
func (s Service) Stop(ctx context.Context) error {
	m, err := s.installed()
	if err != nil {
		return err
	}
	return s.stop(ctx, m)
}

// Restart replaces the agent's process, and waits for the new one to answer.
func (s Service) Restart(ctx context.Context) error {
	m, err := s.installed()
	if err != nil {
		return err
	}
	if err := m.ready(ctx); err != nil {
		return err
	}
	if err := s.stop(ctx, m); err != nil {
		return err
	}
	return s.start(ctx, m)
}

// Installed reports whether the plist or the unit is in place.
func (s Service) Installed() bool {
	_, err := s.installed()
	return err == nil
}

func (s Service) start(ctx context.Context, m manager) error {
	if s.probe(ctx) == nil {
		return nil
	}
	// Neither manager creates the folder, and both need it to start the job.
	if err := os.MkdirAll(s.LogDir, 0o700); err != nil {
		return fmt.Errorf("cannot create the log folder: %w", err)
	}
	if err := m.start(ctx); err != nil {
		return err
	}
	var silence error
	answered, err := poll(ctx, answerTimeout, func() bool {
		silence = s.probe(ctx)
		return silence == nil
	})
	if answered || err != nil {
		return err
	}
	return fmt.Errorf("the service started, but the agent did not answer within %v (%w): see `tabwarden logs` and %s",
		answerTimeout, silence, s.crashLog())
}

func (s Service) stop(ctx context.Context, m manager) error {
	if err := m.stop(ctx); err != nil {
		return err
	}
	if s.probe(ctx) == nil {
		return errByHand
	}
	return nil
}

func (s Service) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return s.Answers(ctx)
}

func (s Service) open() (*host, manager, error) {
	h := s.host
	if h == nil {
		h = thisHost()
	}
	switch {
	case h.home == "":
		return nil, nil, errors.New("cannot find your home folder: set HOME")
	case h.uid == 0 && (h.os == "darwin" || h.getenv("SUDO_USER") != ""):
		return nil, nil, errSudo
	case h.os == "darwin":
		return h, newLaunchAgent(h, s), nil
	case h.os == "linux":
		return h, newUserUnit(h, s), nil
	}
	return nil, nil, fmt.Errorf("there is no service for %s: use `tabwarden run`", h.os)
}

func (s Service) installed() (manager, error) {
	_, m, err := s.open()
	if err != nil {
		return nil, err
	}
	if !exists(m.definition()) {
		return nil, errNotInstalled
	}
	return m, nil
}

func (s Service) crashLog() string { return filepath.Join(s.LogDir, "crash.log") }

func (s Service) environment() map[string]string {
	env := map[string]string{}
	maps.Copy(env, s.Env)
	env["TABWARDEN_HOME"] = s.Home
	return env
}
