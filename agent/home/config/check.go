package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tabwarden/agent/model/proof"
)

// ourFlags are set by tabwarden, or would open Chrome to web pages or other machines.
var ourFlags = []string{"user-data-dir", "remote-debugging-", "remote-allow-origins"}

func checkArg(arg string) error {
	// Chrome trims an argument, and opens one that is no flag as an address.
	name := strings.TrimLeft(strings.TrimSpace(arg), "-")
	switch {
	case slices.ContainsFunc(ourFlags, func(flag string) bool { return strings.HasPrefix(name, flag) }):
		return fmt.Errorf("chrome.args may not have %q; use profile and debug_port instead", arg)
	case strings.HasPrefix(name, "—") || strings.HasPrefix(name, "–"):
		return fmt.Errorf("chrome.args has %q, with a long dash; type two hyphens (--)", arg)
	}
	return nil
}

// checkPath catches the slips that would start Chrome on a new, empty profile with no word said.
func checkPath(key, path string) error {
	switch {
	case path != strings.TrimSpace(path):
		return fmt.Errorf("%s is %q, with a space at one end; delete it", key, path)
	case strings.HasPrefix(path, "$") || strings.Contains(path, `\ `):
		return fmt.Errorf("%s is %q, but no shell reads it; write ~/ for your home folder, and spaces with no backslash", key, path)
	}
	return nil
}

func (c Config) check() error {
	if c.Version != 1 {
		return fmt.Errorf("version is %d, and this release reads version 1; upgrade tabwarden", c.Version)
	}
	if err := cmp.Or(checkPath("chrome.path", c.Chrome.Path), checkPath("chrome.private_path", c.Chrome.PrivatePath), checkPath("chrome.profile", c.Chrome.Profile), c.checkDashboard(), c.checkUnattended()); err != nil {
		return err
	}
	for _, arg := range c.Chrome.Args {
		if err := checkArg(arg); err != nil {
			return err
		}
	}
	for key, port := range map[string]int{"chrome.debug_port": c.Chrome.DebugPort, "gateway.port": c.Gateway.Port} {
		if port != 0 && (port < 1024 || port > 65535) {
			return fmt.Errorf("%s is %d; use a port from 1024 to 65535, or leave it out", key, port)
		}
	}
	for _, name := range c.Gateway.Allow {
		if !slices.Contains(Allowances, name) {
			return fmt.Errorf("gateway.allow has %q; it may list only %s", name, strings.Join(Allowances, ", "))
		}
	}
	switch {
	case c.Chrome.Profile == "":
		return errors.New("chrome.profile is empty; name a folder, or leave it out")
	case c.Gateway.Port != 0 && c.Gateway.Port == c.Chrome.DebugPort:
		return errors.New("gateway.port and chrome.debug_port are the same; give each its own")
	case c.Sessions.MaxTabs < 1:
		return fmt.Errorf("sessions.max_tabs is %d; use 1 or more", c.Sessions.MaxTabs)
	case c.Sessions.TidyAfter != "" && c.TidyAfter() <= 0:
		return fmt.Errorf(`sessions.tidy_after is %q; use a duration such as "90m", "48h" or "7d"`, c.Sessions.TidyAfter)
	case c.Strip.Window != "shared" && c.Strip.Window != "own":
		return fmt.Errorf(`sessions.window is %q; use "shared" or "own"`, c.Strip.Window)
	case c.Strip.Label != "long" && c.Strip.Label != "short":
		return fmt.Errorf(`sessions.label is %q; use "long" or "short"`, c.Strip.Label)
	case c.Gate0.Groups != nil:
		return proof.CheckGroups(c.Gate0.Groups)
	}
	return nil
}
