package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabwarden/agent/internal/policy"
	"tabwarden/agent/owner"
)

// siteTables are [sites] and each [session.NAME], as they were typed.
type siteTables struct {
	Sites   siteLists               `toml:"sites"`
	Session map[string]sessionTable `toml:"session"`
}

type siteLists struct {
	Deny []string `toml:"deny"`
	Ask  []string `toml:"ask"`
	Only []string `toml:"only"`
}

type sessionTable struct {
	siteLists
	Allow []string `toml:"allow"`

	ExpectEvery string `toml:"expect_every"`
}

// A slip is a mistake in a value, with the key and the text by which its line can be found.
type slip struct {
	key   []string
	value string
	error
}

// sections reads the tables. It leaves out each value that has a mistake.
func (t siteTables) sections() (sections []policy.Section, slips []slip) {
	add := func(name string, table sessionTable, key ...string) {
		read := func(list string, typed []string, read func(string) (string, error)) (values []string) {
			for _, text := range typed {
				if value, err := read(text); err != nil {
					slips = append(slips, slip{append(slices.Clip(key), list), text, fmt.Errorf("%.80q in %s %w", text, list, err)})
				} else {
					values = append(values, value)
				}
			}
			return values
		}
		if table.Only != nil && len(table.Only) == 0 {
			slips = append(slips, slip{append(slices.Clip(key), "only"), "", fmt.Errorf("only is empty, which could mean no site or any; list a site, or delete the line")})
		}
		section := policy.Section{
			Sessions: name, Deny: read("deny", table.Deny, policy.ReadSite), Ask: read("ask", table.Ask, policy.ReadSite),
			Only: read("only", table.Only, policy.ReadSite), Allow: read("allow", table.Allow, readAllowance),
		}
		if len(section.Deny)+len(section.Ask)+len(section.Only)+len(section.Allow) > 0 {
			sections = append(sections, section)
		}
	}
	add("", sessionTable{siteLists: t.Sites}, "sites")
	for _, name := range slices.Sorted(maps.Keys(t.Session)) {
		if err := owner.CheckName(strings.ReplaceAll(name, "*", "x")); err != nil {
			slips = append(slips, slip{[]string{"session", name}, "", fmt.Errorf("%.80q is not the name of a session, nor a pattern such as \"shop*\"", name)})
		} else {
			add(name, t.Session[name], "session", name)
		}
	}
	return sections, slips
}

func readAllowance(name string) (string, error) {
	if !slices.Contains(policy.Allowances, name) {
		return "", fmt.Errorf("is not one of %s; to name the sites that a session may use, write only", strings.Join(policy.Allowances, ", "))
	}
	return name, nil
}
