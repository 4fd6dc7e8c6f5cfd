package gateway

import (
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/desk/guard"
	"tabwarden/agent/sites/consent"
	"tabwarden/chrome/cdp"
	"time"
)

func (g *Gateway) guardHost(tracker *changes.Tracker) guard.Host {
	return guard.Host{Rules: g.rules.Get, Clients: g.Clients, Record: g.record, Detour: g.detour, Changes: tracker}
}

func (g *Gateway) changesHost() changes.Host {
	host := g.Changes
	host.Ours = g.isGate
	host.Waits = func(session, url string) time.Duration {
		if g.rules.Get().SitesOf(session).Confirms(url) {
			return consent.AskTimeout
		}
		return 0
	}
	return host
}

// refreshGuard is for a change in the rules, or in which sessions have clients.
func (g *Gateway) refreshGuard() {
	if shared := g.shared.Get(); shared != nil {
		shared.keeper.Guard.Refresh()
	}
}

// QuestionIn deals with a question that a request has raised in a session's tab. It says whether the
// tab is behind, and so must do without an answer.
func (g *Gateway) QuestionIn(tab int, what string) (behind bool) {
	shared := g.shared.Get()
	return shared != nil && shared.keeper.Guard.Wanted(tab, what)
}

// nameOpener adds to an event's targetInfo the page that opened it, where Chrome does not know that,
// and says whether it has. Clients tell a popup from any other new tab by its opener.
func (c *client) nameOpener(params fields) bool {
	var (
		target cdp.Target
		info   fields
	)
	if params.get("targetInfo", &target) != nil || params.get("targetInfo", &info) != nil {
		return false
	}
	opener := c.keeper.Guard.OpenerOf(target)
	if v := c.index.View.Get(); opener == target.Opener || !v.Admits(c.session, v.PlaceOf(opener)) {
		return false
	}
	info["openerId"], info["openerFrameId"] = encode(opener), encode(opener)
	params["targetInfo"] = encode(info)
	return true
}

// screenOpener says whether the client is to get an event about a target as it is.
func (c *client) screenOpener(v targets.View, on *attachment, m cdp.Message) bool {
	params := cdp.Params[fields](m)
	if !c.mayUse(v, on) || !c.nameOpener(params) {
		return true
	}
	c.emit(on.id, m.Method, params)
	return false
}
