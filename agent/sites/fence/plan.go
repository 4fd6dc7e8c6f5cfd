package fence

import (
	"maps"

	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/access"
)

// plan is the rules as the extension gets them. It has them all, so that it can fence a session that
// the person makes while the agent is away. See extension/src/sites.js.
type plan struct {
	Sections  []section           `json:"sections"`
	Granted   map[string][]string `json:"granted"`
	AllClosed bool                `json:"allClosed"`
	Dashboard int                 `json:"dashboard"`
	Gate      string              `json:"gate"`
}

type section struct {
	Sessions string   `json:"sessions"`
	Header   string   `json:"header"`
	Deny     []string `json:"deny"`
	Ask      []string `json:"ask"`
	Only     []string `json:"only"`
}

func planOf(rules access.Rules, gate string) plan {
	sites := rules.Sites.Rules()
	p := plan{Sections: []section{}, Granted: map[string][]string{}, AllClosed: sites.Unknown, Dashboard: rules.DashboardPort, Gate: gate}
	maps.Copy(p.Granted, sites.Granted)
	maps.DeleteFunc(p.Granted, func(_ string, granted []string) bool { return len(granted) == 0 })
	list := func(sites []string) []string { return append([]string{}, sites...) }
	add := func(header string, s config.Section) {
		if s.Sessions == "" {
			s.Sessions = "*"
		}
		if len(s.Deny)+len(s.Ask)+len(s.Only) > 0 {
			p.Sections = append(p.Sections, section{s.Sessions, header, list(s.Deny), list(s.Ask), list(s.Only)})
		}
	}
	for _, s := range sites.Sections {
		add(s.Header(), s)
	}
	add("", config.Section{Deny: sites.KeptOff})
	return p
}
