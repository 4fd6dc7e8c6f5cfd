package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Config is config.toml, with its defaults filled in. docs/reference.md describes each key.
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
	Dashboard Dashboard `toml:"dashboard"`
	Alerts    Alerts    `toml:"alerts"`
	Metrics   Metrics   `toml:"metrics"`
	Verdicts  Verdicts  `toml:"verdicts"`
	Activity  Activity  `toml:"activity"`

	Strip   Strip   `toml:"-"` // from [sessions]
	Updates Updates `toml:"-"` // from [agent]

	Sites []Section `toml:"-"` // from [sites] and each [session.NAME]
	Notes []string  `toml:"-"` // on rules that may not mean what they seem to
	// Profiles is the profile of each [session.NAME] that has one, by name or pattern.
	Profiles map[string]string `toml:"-"`
}

// Strip is how sessions' groups sit in the tab strip.
type Strip struct {
	Window string `toml:"window"` // "shared" or "own"
	Label  string `toml:"label"`  // "long" or "short"
}

// Updates is what happens once Chrome has been updated on disk.
type Updates struct {
	Restart bool `toml:"restart_when_updated"`
}

// Chrome is the part of the settings that takes effect when Chrome starts.
type Chrome struct {
	Path        string   `toml:"path"`
	Profile     string   `toml:"profile"`
	DebugPort   int      `toml:"debug_port"`
	Args        []string `toml:"args"`
	PrivatePath string   `toml:"private_path"`
	Launch      string   `toml:"launch"` // is read, and means nothing
}

// StartsLike says whether the shared Chrome would be started in the same way under other settings.
func (c Chrome) StartsLike(other Chrome) bool {
	return c.Path == other.Path && c.Profile == other.Profile && c.DebugPort == other.DebugPort && slices.Equal(c.Args, other.Args)
}

// TidyAfter is how long a session must be gone for its tabs to be closed, or 0 for never.
func (c Config) TidyAfter() time.Duration {
	return parseSpan(c.Sessions.TidyAfter)
}

// parseSpan reads a duration, which may be in days, or returns 0.
func parseSpan(text string) time.Duration {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		count, _ := strconv.ParseUint(days, 10, 16)
		return time.Duration(count) * 24 * time.Hour
	}
	span, _ := time.ParseDuration(text)
	return span
}

// Config reads the settings. A home with no config.toml has the defaults.
func (h Home) Config() (Config, error) { return h.ConfigAfter(Config{}) }

// ConfigAfter is Config for a reader that has some settings in force. While those or the last good ones
// have site rules, an empty or missing file is a mistake: an editor or a sync may leave it so.
func (h Home) ConfigAfter(inForce Config) (Config, error) {
	data, err := h.readConfigFile()
	if err != nil {
		return Config{}, err
	}
	if err := h.checkNotBlank(data, inForce); err != nil {
		return Config{}, err
	}
	return h.decode(ConfigFile, data)
}

// readConfigFile takes no file for an empty one. A link to nowhere is a mistake, since it may stand for site rules.
func (h Home) readConfigFile() ([]byte, error) {
	path := h.Path(ConfigFile)
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if target, err := os.Readlink(path); err == nil {
		return nil, fmt.Errorf("%s is a link to %s, which is not there", path, target)
	}
	return nil, nil
}

func (h Home) decode(name string, data []byte) (Config, error) {
	c, err := parse(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", h.Path(name), err)
	}
	c.Chrome.Profile = h.resolve(c.Chrome.Profile)
	for _, path := range []*string{&c.Chrome.Path, &c.Chrome.PrivatePath} {
		if strings.ContainsRune(*path, '/') {
			*path = h.resolve(*path)
		}
	}
	return c, nil
}

func (h Home) resolve(path string) string {
	path = expandTilde(path)
	if filepath.IsAbs(path) {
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
	c := Config{Version: 1, Chrome: Chrome{Profile: "profile"}, Strip: Strip{Window: "shared", Label: "long"}}
	c.Gateway.PopupsBehind = true
	c.Sessions.MaxTabs = 200
	data, err := asUTF8(data)
	if err != nil {
		return c, err
	}
	var tables siteTables
	// A newer version may have settings that this one lacks, and then the version is the cause.
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(c.document(&tables)); err != nil && c.Version <= 1 {
		return c, explain(err, string(data))
	}
	if err := c.check(); err != nil {
		return c, err
	}
	if c.Alerts.Expected, err = tables.expectations(); err != nil {
		return c, err
	}
	if c.Profiles, err = tables.profiles(); err != nil {
		return c, err
	}
	var slips []slip
	c.Sites, slips = tables.sections()
	if len(slips) > 0 {
		return c, slips[0].in(data)
	}
	c.Notes = tables.notes()
	return c, checkSpellings(data)
}

func asUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// document says where each key of the file goes. Two of its sections fill more than one field.
func (c *Config) document(tables *siteTables) any {
	type sessions struct {
		*Strip
		MaxTabs   *int    `toml:"max_tabs"`
		TidyAfter *string `toml:"tidy_after"`
	}
	type agent struct {
		*Updates
		KeepAwake *bool `toml:"keep_awake"`
	}
	return &struct {
		*Config
		*siteTables
		Sessions sessions `toml:"sessions"`
		Agent    agent    `toml:"agent"`
	}{c, tables, sessions{&c.Strip, &c.Sessions.MaxTabs, &c.Sessions.TidyAfter}, agent{&c.Updates, &c.Agent.KeepAwake}}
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
	case strings.HasPrefix(line, "[session.") && !strings.ContainsAny(line, `"'`):
		cause += `; a name with a *, a dot or a space needs quotes, as in [session."shop*"]`
	case strings.Contains(cause, "struct field"):
		cause = "the value is of the wrong kind; text needs quotes, numbers and true or false have none, and a list needs [brackets]"
	}
	return fmt.Errorf("line %d, %.80q: %s", number, withoutSecrets(line), cause)
}
