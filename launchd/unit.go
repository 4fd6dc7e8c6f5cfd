package launchd

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	unitName      = "tabwarden.service"
	trialUnitName = "tabwarden-selftest.service"
	unitVariable  = "TABWARDEN_UNIT" // tells our job from any other that systemd started
)

// The shell is there because systemd rejects a program path that has a quote in it.
const unitFormat = `[Unit]
Description=tabwarden, one Chrome for a person and their agents
StartLimitIntervalSec=0
%s
[Service]
ExecStart=/bin/sh -c 'exec "$$0" run' %s
%sStandardOutput=append:%s
StandardError=inherit
# Quit exits 0.
Restart=on-failure
RestartSec=2
TimeoutStopSec=%d
# Chrome shares this control group. Neither may take the other down.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=%s
`

// autostartEntry starts the unit on desktops that never reach
// graphical-session.target, such as Xfce.
var autostartEntry = `[Desktop Entry]
Type=Application
Name=tabwarden
Comment=Starts the tabwarden service once there is a display
Exec=sh -c "systemctl --user import-environment ` + strings.Join(displayVariables, " ") + `; systemctl --user start ` + unitName + `"
`

func (u userUnit) definition() string {
	return filepath.Join(u.home, ".config/systemd/user", u.name)
}

func (u userUnit) owned() []string { return []string{u.definition(), u.autostart, u.binary} }

func (u userUnit) files(ctx context.Context, s Service) ([]File, error) {
	binary, err := binaryFile(u.binary, s.Binary)
	if err != nil {
		return nil, err
	}
	files := []File{binary}
	desktop := u.forDesktop() || u.display(ctx).present
	if desktop && u.autostart != "" {
		files = append(files, textFile(u.autostart, autostartEntry))
	}
	return compared(append(files, textFile(u.definition(), u.text(s, desktop)))...), nil
}

// forDesktop reports whether the service was installed for a desktop. It stays
// so, lest an upgrade over SSH make Chrome headless.
func (u userUnit) forDesktop() bool { return exists(u.autostart) }

func (u userUnit) text(s Service, desktop bool) string {
	target, order := "default.target", ""
	if desktop {
		// default.target is reached before there is a display, and an agent
		// started then would make Chrome headless.
		target = "graphical-session.target"
		order = fmt.Sprintf("After=%[1]s\nPartOf=%[1]s\n", target)
	}
	env := s.environment()
	env[unitVariable] = u.name
	var variables strings.Builder
	for _, name := range slices.Sorted(maps.Keys(env)) {
		fmt.Fprintf(&variables, "Environment=%s\n", unitWord(name+"="+env[name]))
	}
	// Each setting has its own rules: only commands expand "$", and an output path takes no quotes.
	program := unitWord(strings.ReplaceAll(u.binary, "$", "$$"))
	log := strings.ReplaceAll(s.crashLog(), "%", "%%")
	return fmt.Sprintf(unitFormat, order, program, &variables, log, int(exitTimeout.Seconds()), target)
}

var unitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")

func unitWord(s string) string { return `"` + unitEscaper.Replace(s) + `"` }
