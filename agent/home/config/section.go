package config

import (
	"fmt"
	"regexp"
	"strings"
)

// Section is one table of config.toml: [sites], or a [session.NAME]. Its sites are as web.ReadSite gives them.
type Section struct {
	Sessions string // a name, in which * stands for any text; "" in [sites], which is for every session
	Deny     []string
	Ask      []string
	Only     []string
	Confirm  []string
	Reads    []string // sites with a path
	Allow    []string // which of Allowances are granted
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// Header is the section's first line in config.toml.
func (s Section) Header() string {
	switch {
	case s.Sessions == "":
		return "[sites]"
	case bareKey.MatchString(s.Sessions):
		return "[session." + s.Sessions + "]"
	}
	return fmt.Sprintf("[session.%q]", s.Sessions)
}

// Covers says whether the section is for a session, in whatever case either is written.
func (s Section) Covers(session string) bool {
	if s.Sessions == "" || session == "" {
		return s.Sessions == "" || s.Sessions == "*"
	}
	first, rest, starred := strings.Cut(strings.ToLower(s.Sessions), "*")
	name, matches := strings.CutPrefix(strings.ToLower(session), first)
	for matches && starred {
		var part string
		part, rest, starred = strings.Cut(rest, "*")
		if !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, matches = strings.Cut(name, part)
	}
	return matches && name == ""
}

// Limits says whether the section has any rule about sites.
func (s Section) Limits() bool { return len(s.Deny)+len(s.Ask)+len(s.Only)+len(s.Confirm) > 0 }
