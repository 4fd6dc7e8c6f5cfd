// Package sites reports on the site rules. The packages beneath it decide, ask and enforce.
package sites

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
)

// Report is the site rules in force, for one session or for all.
type Report struct {
	Rules     []Section        `json:"rules"`
	KeptOff   []string         `json:"kept_off"`
	Confirm   []string         `json:"confirm"` // by "Ask before agents change anything here"
	Reads     []string         `json:"reads"`   // by "always allow this path"
	Notes     []string         `json:"notes"`
	Grants    []model.Grant    `json:"grants"`
	AllClosed bool             `json:"all_closed"` // the rules cannot be read
	Decision  *Decision        `json:"decision,omitempty"`
	Problems  []health.Problem `json:"problems"`
}

// Section is one table of config.toml, with its sites as they were understood.
type Section struct {
	Section  string   `json:"section"`
	Deny     []string `json:"deny,omitempty"`
	Ask      []string `json:"ask,omitempty"`
	Only     []string `json:"only,omitempty"`
	Confirm  []string `json:"confirm,omitempty"`
	Reads    []string `json:"reads,omitempty"`
	Allow    []string `json:"allow,omitempty"`
	Salvaged bool     `json:"salvaged,omitempty"` // from a file that has a mistake
}

// Decision says whether an address may be a session's page.
type Decision struct {
	Access string `json:"access"` // open, ask or closed
	Site   string `json:"site"`
	Rule   string `json:"rule"` // "" if no rule has a say
	Why    string `json:"why"`
}

var hasScheme = regexp.MustCompile(`(?i)^\s*([a-z][a-z0-9+.-]*://|(about|blob|data|file|filesystem|https?|view-source):)`)

// Read reads the rules as the agent does, and decides on an address unless that is "".
// It fails only if the address cannot be read.
func Read(home config.Home, session, address string) (Report, error) {
	store := &settings.Store{Home: home, ReadOnly: true}
	now := store.Reload()

	report := Report{
		Rules: []Section{}, KeptOff: append([]string{}, now.Choices.KeptOff...), AllClosed: access.From(now).Sites.Rules().Unknown, Problems: []health.Problem{},
		Confirm: append([]string{}, now.Choices.Confirm...), Reads: append([]string{}, now.Choices.Reads...), Notes: append([]string{}, now.Config.Notes...),
		Grants: slices.DeleteFunc(now.Choices.Grants(), func(yes model.Grant) bool { return session != "" && yes.Session != session }),
	}
	if now.ConfigErr != nil || now.ChoicesErr != nil {
		report.Problems = store.Problems()
	}
	for i, s := range access.From(now).Sites.Rules().Sections {
		if session == "" || s.Covers(session) {
			report.Rules = append(report.Rules, Section{s.Header(), s.Deny, s.Ask, s.Only, s.Confirm, s.Reads, s.Allow, i >= len(now.Config.Sites)})
		}
	}
	if address == "" {
		return report, nil
	}
	whole := address
	if strings.HasPrefix(address, "/") {
		whole = web.Files + address
	} else if !hasScheme.MatchString(address) {
		whole = "https://" + strings.TrimSpace(address)
	}
	site, ok := web.SiteOf(whole)
	if !ok {
		return report, fmt.Errorf("%.80q is not an address: give one such as https://example.com", address)
	}
	decision := access.From(now).SitesOf(session).Page(whole)
	if decision.Site == "" {
		decision.Site = site
	}
	report.Decision = &Decision{decision.Access.String(), decision.Site, decision.Rule, decision.Why()}
	if decision.Access == access.Open && access.From(now).SitesOf(session).Confirms(whole) {
		report.Decision.Why += ", but each write there waits for the person"
	}
	return report, nil
}
