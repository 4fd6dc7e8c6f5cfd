package launchd

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
)

const codeNoUnit = 5 // systemctl's exit code for a unit that is not loaded

var displayVariables = []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"}

var errNoDisplay = errors.New("the service is set up for a desktop, and you are not logged in at one: log in there, " +
	"or run `tabwarden uninstall` and then `tabwarden install` for a headless Chrome")

// userUnit is the manager on Linux.
type userUnit struct {
	*host
	name      string
	binary    string
	autostart string // "" for a job that is not to start with the desktop
}

func newUserUnit(h *host, s Service) userUnit {
	if s.Trial {
		return userUnit{h, trialUnitName, filepath.Join(s.Home, "tabwarden"), ""}
	}
	return userUnit{h, unitName, filepath.Join(h.home, ".local/libexec/tabwarden"), filepath.Join(h.home, ".config/autostart/tabwarden.desktop")}
}

func systemctl(args ...string) Command { return append(Command{"systemctl", "--user"}, args...) }

func (u userUnit) commands(ctx context.Context) (stop, seal, start []Command) {
	stop = []Command{systemctl("stop", u.name), systemctl("reset-failed", u.name)}
	return stop, nil, append([]Command{systemctl("reenable", u.name)}, u.startCommands(ctx)...)
}

func (userUnit) seal(context.Context) error { return nil }

func (u userUnit) ready(ctx context.Context) error {
	if err := u.do(ctx, systemctl("show-environment")); err != nil {
		return err
	}
	if u.forDesktop() && !u.display(ctx).present {
		return errNoDisplay
	}
	return nil
}

// enable uses reenable, which also drops the link from a former target.
func (u userUnit) enable(ctx context.Context) error {
	return u.do(ctx, systemctl("reenable", u.name))
}

func (u userUnit) start(ctx context.Context) error { return u.do(ctx, u.startCommands(ctx)...) }

func (u userUnit) startCommands(ctx context.Context) []Command {
	start := systemctl("start", u.name)
	if names := u.display(ctx).toImport; len(names) > 0 {
		return []Command{append(systemctl("import-environment"), names...), start}
	}
	return []Command{start}
}

func (u userUnit) stop(ctx context.Context) error {
	if r := u.run(ctx, systemctl("stop", u.name)); !r.ok() && r.code != codeNoUnit {
		return u.explain(r)
	}
	// The agent exits non-zero on SIGTERM, which systemd would list as a
	// failure. This is refused when there is none to clear.
	u.run(ctx, systemctl("reset-failed", u.name))
	return nil
}

func (u userUnit) retire(ctx context.Context) error {
	if !exists(u.definition()) {
		return nil
	}
	if err := u.stop(ctx); err != nil {
		return err
	}
	return u.do(ctx, systemctl("disable", u.name))
}

func (u userUnit) do(ctx context.Context, commands ...Command) error {
	for _, c := range commands {
		if r := u.run(ctx, c); !r.ok() {
			return u.explain(r)
		}
	}
	return nil
}

// display says whether a job started now can have a screen.
type display struct {
	present  bool
	toImport []string // the variables that systemd must first take from us
}

func (u userUnit) display(ctx context.Context) display {
	known := "\n" + u.run(ctx, systemctl("show-environment")).output
	if strings.Contains(known, "\nDISPLAY=") || strings.Contains(known, "\nWAYLAND_DISPLAY=") {
		return display{present: true}
	}
	// A display forwarded by SSH ends with the connection.
	if !u.hasDesktop(ctx) || u.getenv("SSH_CONNECTION") != "" {
		return display{}
	}
	d := display{present: true}
	for _, name := range displayVariables {
		if u.getenv(name) != "" {
			d.toImport = append(d.toImport, name)
		}
	}
	return d
}

func (u userUnit) explain(r result) error {
	switch {
	case r.code == notRun:
		return r.fail("systemctl did not run to its end: on a system without systemd, start `tabwarden run` yourself")
	case strings.Contains(r.output, "Failed to connect to"):
		return r.fail("systemd has no session for you here: log in directly rather than through su, " +
			"or run `loginctl enable-linger`; in a container, use `tabwarden run`")
	case strings.Contains(r.output, "masked"):
		return r.fail("the service is switched off: run `systemctl --user unmask " + u.name + "`, then `tabwarden install`")
	}
	return r.fail("systemctl failed: see `systemctl --user status " + u.name + "`")
}
