package model

import (
	"cmp"
	"slices"

	"tabwarden/agent/model/health"
)

// DefaultProfile is the profile that [chrome] describes, for the sessions that name no other.
const DefaultProfile = "default"

// Profile is the state of one profile's Chrome.
type Profile struct {
	Name      string    `json:"name"`
	Ready     bool      `json:"ready"`
	Chrome    Chrome    `json:"chrome"`
	Extension Extension `json:"extension"`
	Tabs      TabCounts `json:"tabs"`
	Restarts  Restarts  `json:"unplanned_restarts"`
}

// In is the status as if there were only one profile's Chrome and sessions. "" is the default profile.
func (s Status) In(profile string) Status {
	profile = cmp.Or(profile, DefaultProfile)
	at := slices.IndexFunc(s.Profiles, func(p Profile) bool { return p.Name == profile })
	if at < 0 {
		return s
	}
	p, elsewhere := s.Profiles[at], map[string]bool{}
	s.Ready, s.Chrome, s.Extension, s.Tabs, s.Restarts = p.Ready, p.Chrome, p.Extension, p.Tabs, p.Restarts
	s.Sessions = slices.DeleteFunc(slices.Clone(s.Sessions), func(session Session) bool {
		elsewhere[session.Name] = cmp.Or(session.Profile, profile) != profile
		return elsewhere[session.Name]
	})
	s.Asks = slices.DeleteFunc(slices.Clone(s.Asks), func(ask Ask) bool { return elsewhere[ask.Session] })
	s.Problems = slices.DeleteFunc(slices.Clone(s.Problems), func(problem health.Problem) bool { return cmp.Or(problem.Profile, profile) != profile })
	return s
}
