package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tabwarden/agent/model"
	"tabwarden/chrome"
)

const (
	profilesDir = "profiles"
	// ownSuffix marks the folder with our files about a profile. Chrome's own is moved aside whole at times.
	ownSuffix = ".agent"
)

// A name is that of a folder, on a disk that may not tell the cases apart.
var profileName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,23}$`)

// CheckProfileName explains what is wrong with a profile's name, if anything is.
func CheckProfileName(name string) error {
	if !profileName.MatchString(name) {
		return fmt.Errorf("%.80q is not a profile's name: use up to 24 small letters, digits, '-' and '_', and start with a letter or digit", name)
	}
	return nil
}

func isNamed(profile string) bool { return profile != "" && profile != model.DefaultProfile }

// ProfileDir is Chrome's folder of a named profile.
func (h Home) ProfileDir(name string) string { return h.Path(filepath.Join(profilesDir, name)) }

// Of is the folder of the files that each Chrome has its own of, such as its pipe, journal and log.
func (h Home) Of(profile string) Home {
	if !isNamed(profile) {
		return h
	}
	return Home(h.ProfileDir(profile) + ownSuffix)
}

// Profiles lists the profiles, with the default one first.
func (h Home) Profiles() []string {
	var named []string
	entries, _ := os.ReadDir(h.Path(profilesDir)) // Most homes have none.
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ownSuffix); !entry.Type().IsRegular() && isNamed(name) && CheckProfileName(name) == nil {
			named = append(named, name)
		}
	}
	slices.Sort(named)
	return append([]string{model.DefaultProfile}, slices.Compact(named)...)
}

// CheckProfile fails unless a profile is among those that there are.
func CheckProfile(name string, all []string) error {
	if !slices.Contains(all, name) {
		return fmt.Errorf("there is no profile %.80q, only %s: use one of those, or make it with `tabwarden profile add`", name, strings.Join(all, ", "))
	}
	return nil
}

// ConfigOf reads the settings as they are for one profile's Chrome.
func (h Home) ConfigOf(profile string) (Config, error) {
	c, err := h.Config()
	return c.Of(h, profile), err
}

// Of is the settings as they are for one profile's Chrome. Only the default one's has debug_port, which no page of another may reach.
func (c Config) Of(h Home, profile string) Config {
	if isNamed(profile) {
		c.Chrome.Profile, c.Chrome.Args, c.Chrome.DebugPort = h.ProfileDir(profile), chrome.WithoutPorts(c.Chrome.Args, c.Chrome.DebugPort), 0
	}
	return c
}

// ProfileOf is the profile that the settings give a session, or "". Of several sections, the one that spells out most of its name wins.
func (c Config) ProfileOf(session string) (profile string) {
	best := -1
	for _, pattern := range slices.Sorted(maps.Keys(c.Profiles)) {
		spelt := 2 * len(strings.ReplaceAll(pattern, "*", ""))
		if !strings.Contains(pattern, "*") {
			spelt++
		}
		if session != "" && spelt > best && (Section{Sessions: pattern}).Covers(session) {
			best, profile = spelt, c.Profiles[pattern]
		}
	}
	return profile
}

// Choose is the profile that a session joins: the one that is asked for, or that the settings give it, or the default one.
func (c Config) Choose(session, asked string, all []string) (string, error) {
	set := c.ProfileOf(session)
	chosen := cmp.Or(asked, set, model.DefaultProfile)
	if err := CheckProfile(chosen, all); err != nil {
		return chosen, err
	}
	if set != "" && set != chosen {
		return chosen, fmt.Errorf("config.toml puts session %q in profile %q: leave out --profile, or use another session", session, set)
	}
	return chosen, nil
}

// profiles reads the profile of each [session.NAME] that has one.
func (t siteTables) profiles() (profiles map[string]string, err error) {
	for _, name := range slices.Sorted(maps.Keys(t.Session)) {
		value, set := t.Session[name]["profile"]
		if !set {
			continue
		}
		profile := fmt.Sprint(value)
		if err := CheckProfileName(profile); err != nil {
			return nil, fmt.Errorf("profile under %s: %w", Section{Sessions: name}.Header(), err)
		}
		if profiles == nil {
			profiles = map[string]string{}
		}
		profiles[name] = profile
	}
	return profiles, nil
}

// Switches are the part of the state that each Chrome has its own of.
type Switches struct {
	Stopped   bool `json:"stopped,omitempty"`
	SigningIn bool `json:"signing_in,omitempty"`
}

// Of is the state as it is for a named profile's Chrome.
func (s State) Of(profile string) State {
	s.Stopped, s.SigningIn = s.Profiles[profile].Stopped, s.Profiles[profile].SigningIn
	return s
}

// EditOf makes an edit to what Of returns.
func (s *State) EditOf(profile string, edit func(*State)) {
	edited := s.Of(profile)
	edit(&edited)
	switches := map[string]Switches{profile: {edited.Stopped, edited.SigningIn}}
	for other, theirs := range s.Profiles {
		if other != profile {
			switches[other] = theirs
		}
	}
	maps.DeleteFunc(switches, func(_ string, set Switches) bool { return set == Switches{} })
	if len(switches) == 0 {
		switches = nil
	}
	edited.Stopped, edited.SigningIn, edited.Profiles = s.Stopped, s.SigningIn, switches
	*s = edited
}
