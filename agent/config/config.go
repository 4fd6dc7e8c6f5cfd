package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tabwarden/agent/gate0"
	"tabwarden/agent/gateway"
)

// Config is config.toml, with its defaults filled in. docs/settings.md describes each key.
type Config struct {
	Version int    `toml:"version"`
	Chrome  Chrome `toml:"chrome"`
	Gateway struct {
		Port         int      `toml:"port"`
		Allow        []string `toml:"allow"`
		PopupsBehind bool     `toml:"popups_behind"`
	} `toml:"gateway"`
	Sessions struct {
		MaxTabs   int    `toml:"max_tabs"`
		TidyAfter string `toml:"tidy_after"`
	} `toml:"sessions"`
	Gate0 struct {
		Groups []string `toml:"groups"`
	} `toml:"gate0"`
	Agent struct {
		KeepAwake bool `toml:"keep_awake"`
	} `toml:"agent"`
}

// Chrome is the part of the settings that takes effect when Chrome starts.
type Chrome struct {
	Path      string   `toml:"path"`
	Profile   string   `toml:"profile"`
	DebugPort int      `toml:"debug_port"`
	Args      []string `toml:"args"`
	Launch    string   `toml:"launch"`
}

// TidyAfter is how long a session must be gone for its tabs to be closed, or 0 for never.
func (c Config) TidyAfter() time.Duration {
	after, _ := time.ParseDuration(c.Sessions.TidyAfter)
	return after
}

// Config reads the settings. A home with no config.toml has the defaults.
func (h Home) Config() (Config, error) {
	data, err := os.ReadFile(h.Path(ConfigFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, err
	}
	c, err := parse(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", h.Path(ConfigFile), err)
	}
	c.Chrome.Profile = h.resolve(c.Chrome.Profile)
	if strings.ContainsRune(c.Chrome.Path, '/') {
		c.Chrome.Path = h.resolve(c.Chrome.Path)
	}
	return c, nil
}

func (h Home) resolve(path string) string {
	if path = expandTilde(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return h.Path(path)
}

func expandTilde(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

func parse(data []byte) (Config, error) {
	c := Config{Version: 1, Chrome: Chrome{Profile: "profile", Launch: "open"}}
	c.Gateway.PopupsBehind = true
	c.Sessions.MaxTabs = 200
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return c, err
	}
	// A newer version may have settings that this one lacks, and then the version is the cause.
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&c); err != nil && c.Version <= 1 {
		return c, explain(err, string(data))
	}
	return c, c.check()
}

// explain names the line of a mistake, and the cause where an editor has made it invisible.
func explain(err error, text string) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("line %d: there is no setting %q; check its spelling and its [section]", line, strings.Join(first.Key(), "."))
	}
	mistake, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	number, _ := mistake.Position()
	lines := strings.Split(text, "\n")
	line := strings.TrimRight(lines[min(max(number, 1), len(lines))-1], "\r")
	cause := strings.TrimPrefix(mistake.Error(), "toml: ")
	switch {
	case strings.HasPrefix(text, `{\rtf`):
		return errors.New("the file is rich text; save it as plain text")
	case strings.ContainsAny(line, "\r\x00"):
		return errors.New("the file has an unusual encoding or line breaks; save it as UTF-8 with Unix line breaks")
	case strings.HasPrefix(line, "```"):
		cause = "it is a Markdown fence; delete it"
	case strings.ContainsAny(line, "“”‘’"):
		cause = `it has curly quotes; type straight ones (")`
	case strings.ContainsRune(line, '\u00a0'):
		cause = "it has a no-break space; type an ordinary one"
	case strings.Contains(cause, "struct field"):
		cause = "the value is of the wrong kind; text needs quotes, numbers and true or false have none, and a list needs [brackets]"
	}
	return fmt.Errorf("line %d, %.80q: %s", number, line, cause)
}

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
	if err := cmp.Or(checkPath("chrome.path", c.Chrome.Path), checkPath("chrome.profile", c.Chrome.Profile)); err != nil {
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
		if !slices.Contains(gateway.Allowances, name) {
			return fmt.Errorf("gateway.allow has %q; it may list only %s", name, strings.Join(gateway.Allowances, ", "))
		}
	}
	switch {
	case c.Chrome.Profile == "":
		return errors.New("chrome.profile is empty; name a folder, or leave it out")
	case c.Chrome.Launch != "open" && c.Chrome.Launch != "exec":
		return fmt.Errorf(`chrome.launch is %q; use "open" or "exec"`, c.Chrome.Launch)
	case c.Gateway.Port != 0 && c.Gateway.Port == c.Chrome.DebugPort:
		return errors.New("gateway.port and chrome.debug_port are the same; give each its own")
	case c.Sessions.MaxTabs < 1:
		return fmt.Errorf("sessions.max_tabs is %d; use 1 or more", c.Sessions.MaxTabs)
	case c.Sessions.TidyAfter != "" && c.TidyAfter() <= 0:
		return fmt.Errorf(`sessions.tidy_after is %q; use a duration such as "90m" or "48h"`, c.Sessions.TidyAfter)
	case c.Gate0.Groups != nil:
		return gate0.CheckGroups(c.Gate0.Groups)
	}
	return nil
}
