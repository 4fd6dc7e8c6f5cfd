package policy

import "slices"

// Rules are the person's choices, which may change while clients are connected.
type Rules struct {
	Secret       string
	Allow        []string // which of Allowances are granted
	PopupsBehind bool
	PausedAll    bool
	Paused       []string
	Sites        *SiteBook

	DashboardPort int // is closed to every session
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
