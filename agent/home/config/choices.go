package config

import (
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/web"
)

// ChoicesFile holds the SiteChoices.
const ChoicesFile = "sites.json"

// SiteChoices is sites.json: what the person has said about sites with no file to edit. The agent writes it.
type SiteChoices struct {
	Version int      `json:"version"`
	KeptOff []string `json:"kept_off,omitempty"` // from every session
	Confirm []string `json:"confirm,omitempty"`  // where every session's writes wait
	Reads   []string `json:"reads,omitempty"`    // each a host and a whole path, whose POSTs never wait
	Yeses   []Yes    `json:"yeses,omitempty"`
}

// Yes lets a session use a site that it would have to ask for, or send it one kind of write.
type Yes struct {
	Session string    `json:"session"`
	Site    string    `json:"site"`
	Until   time.Time `json:"until"`
	Writes  string    `json:"writes,omitempty"` // that kind
}

// SiteChoices reads the choices. With no file, their Version is 0.
func (h Home) SiteChoices() (SiteChoices, error) {
	var c SiteChoices
	if err := ReadJSON(h.Path(ChoicesFile), &c); err != nil {
		return SiteChoices{}, err
	}
	if slices.ContainsFunc(slices.Concat(c.KeptOff, c.Confirm), func(site string) bool { return !web.IsSite(site) }) ||
		slices.ContainsFunc(c.Yeses, func(yes Yes) bool { return !web.IsSite(yes.Site) }) {
		return SiteChoices{}, fmt.Errorf("%s: %w", h.Path(ChoicesFile), ErrCorrupt)
	}
	return c, nil
}

// Grants is the yeses, as a status has them.
func (c SiteChoices) Grants() []model.Grant {
	grants := []model.Grant{}
	for _, yes := range c.Yeses {
		grants = append(grants, model.Grant(yes))
	}
	return grants
}
