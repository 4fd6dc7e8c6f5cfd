package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// AlertsFile holds what has been alerted, and what has yet to be delivered.
const AlertsFile = "alerts.json"

// Alerts is the [alerts] section. Its addresses are secrets.
type Alerts struct {
	Webhook        string   `toml:"webhook"`
	Command        []string `toml:"command"`
	Heartbeat      string   `toml:"heartbeat"`
	HeartbeatEvery string   `toml:"heartbeat_every"`

	// Expected is the expect_every of each [session.NAME] that has one, by name or pattern.
	Expected map[string]time.Duration `toml:"-"`
}

// Pulse is the time between two heartbeats.
func (a Alerts) Pulse() time.Duration { return parseSpan(cmp.Or(a.HeartbeatEvery, "1m")) }

// Metrics is the [metrics] section.
type Metrics struct {
	Port int `toml:"port"` // 0 for none
}

// Verdicts is the [verdicts] section.
type Verdicts struct {
	Keep     string `toml:"keep"`
	Pictures bool   `toml:"pictures"`
}

// Retention is how long a run's row is kept, or 0 for ever.
func (v Verdicts) Retention() time.Duration { return parseSpan(v.Keep) }

// Activity is the [activity] section.
type Activity struct {
	Keep     string `toml:"keep"`
	Pictures *bool  `toml:"pictures"`
}

// Retention is how long an event is kept.
func (a Activity) Retention() time.Duration { return parseSpan(cmp.Or(a.Keep, "30d")) }

// KeepsPictures says whether a write is recorded with a picture of its tab.
func (a Activity) KeepsPictures() bool { return a.Pictures == nil || *a.Pictures }

func (c Config) checkUnattended() error {
	a, port := c.Alerts, c.Metrics.Port
	switch {
	case a.Command != nil && (len(a.Command) == 0 || strings.TrimSpace(a.Command[0]) == ""):
		return errors.New(`alerts.command names no program; write one such as ["sh", "-c", "…"], or leave it out`)
	case a.HeartbeatEvery != "" && a.Heartbeat == "":
		return errors.New("alerts.heartbeat_every is set, but alerts.heartbeat is not; give the address, or leave both out")
	case a.Pulse() < time.Second:
		return fmt.Errorf(`alerts.heartbeat_every is %.20q; use a second or more, such as "30s" or "5m"`, a.HeartbeatEvery)
	case c.Verdicts.Keep != "" && c.Verdicts.Retention() < 24*time.Hour:
		return fmt.Errorf(`verdicts.keep is %.20q; use a day or more, such as "90d", or leave it out to keep every run`, c.Verdicts.Keep)
	case c.Activity.Retention() < 24*time.Hour:
		return fmt.Errorf(`activity.keep is %.20q; use a day or more, such as "90d", or leave it out for 30 days`, c.Activity.Keep)
	case port != 0 && (port < 1024 || port > 65535):
		return fmt.Errorf("metrics.port is %d; use a port from 1024 to 65535, or leave it out", port)
	case port != 0 && slices.Contains([]int{c.Gateway.Port, c.Chrome.DebugPort, c.Dashboard.Port}, port):
		return fmt.Errorf("metrics.port is %d, as another port in the file is; give each its own", port)
	}
	return cmp.Or(checkSecretAddress("alerts.webhook", a.Webhook), checkSecretAddress("alerts.heartbeat", a.Heartbeat))
}

func checkSecretAddress(key, text string) error {
	switch address, err := url.Parse(text); {
	case text == "":
	case strings.ContainsFunc(text, unicode.IsSpace):
		return fmt.Errorf("%s has a space in it; delete it, or write %%20", key)
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return fmt.Errorf("%s is not a web address; write all of it, starting with https:// or http://", key)
	}
	return nil
}

// expectations reads each expect_every.
func (t siteTables) expectations() (map[string]time.Duration, error) {
	var expected map[string]time.Duration
	for _, name := range slices.Sorted(maps.Keys(t.Session)) {
		value, set := t.Session[name]["expect_every"]
		text := fmt.Sprint(value)
		if !set || text == "" {
			continue
		}
		if parseSpan(text) < time.Second {
			return nil, fmt.Errorf(`expect_every under [session.%s] is %.20q; use a duration such as "10m", "2h" or "1d"`, name, text)
		}
		if expected == nil {
			expected = map[string]time.Duration{}
		}
		expected[name] = parseSpan(text)
	}
	return expected, nil
}

var secretLine = regexp.MustCompile(`(?i)^\s*[\w.]*(webhook|heartbeat|command|alerts)\W|://`)

// withoutSecrets is a line of the file as an error may quote it. Errors reach the log and the status.
func withoutSecrets(line string) string {
	if !secretLine.MatchString(line) {
		return line
	}
	return line[:strings.IndexAny(line+"=", "=:\"'“‘")] + "…"
}
