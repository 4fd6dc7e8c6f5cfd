// Package access decides which sites and powers a session has. It does no I/O.
package access

import (
	"slices"

	"tabwarden/agent/home/settings"
)

// Rules are the person's choices, which may change while clients are connected.
type Rules struct {
	Secret       string
	Allow        []string // which of Allowances are granted
	PopupsBehind bool
	PausedAll    bool
	Paused       []string
	Sites        *SiteBook

	DashboardPort, DebugPort int // are closed to every session
}

// From returns the rules of a reading of the settings. A fault opens no site: with nothing to go by, all are closed.
func From(r settings.Reading) Rules {
	sites := SiteRules{
		Sections: slices.Concat(r.Config.Sites, r.Salvaged), KeptOff: r.Choices.KeptOff, Granted: map[string][]string{},
		Confirmed: r.Choices.Confirm, KnownReads: r.Choices.Reads,
		Unknown: r.Config.Version == 0 || r.Choices.Version == 0,
	}
	for _, yes := range r.Choices.Yeses {
		if yes.Writes != "" {
			sites.WriteYeses = append(sites.WriteYeses, yes)
			continue
		}
		sites.Granted[yes.Session] = append(sites.Granted[yes.Session], yes.Site)
	}
	return Rules{
		Secret: r.State.Secret, Allow: r.Config.Gateway.Allow, PopupsBehind: r.Config.Gateway.PopupsBehind,
		PausedAll: r.State.PausedAll, Paused: r.State.Paused, DashboardPort: r.DashboardPort(), DebugPort: r.Config.Chrome.DebugPort, Sites: sites.Book(),
	}
}

// Of is the rules as they apply to one session, with the allowances of its own.
func (r Rules) Of(session string) Rules {
	for _, section := range r.Sites.Rules().Sections {
		if len(section.Allow) > 0 && section.Covers(session) {
			r.Allow = slices.Concat(r.Allow, section.Allow)
		}
	}
	return r
}

// SitesOf is the site rules of one session. It is cheap enough to call for each request.
func (r Rules) SitesOf(session string) Sites { return r.Sites.Of(session) }

// Pauses says whether a session is paused.
func (r Rules) Pauses(session string) bool { return r.PausedAll || slices.Contains(r.Paused, session) }

// Allows says whether one of Allowances is granted.
func (r Rules) Allows(allowance string) bool { return slices.Contains(r.Allow, allowance) }
