package gateway

import (
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/quiet"
	"tabwarden/agent/gateway/policy"
	"tabwarden/chrome/cdp"
)

func (g *Gateway) quietHost() quiet.Host {
	return quiet.Host{Rules: g.rules.Get, Clients: g.Clients, Record: g.record, EndScripts: g.endScripts, Detour: g.detour}
}

// refreshQuiet is for a change in the rules, or in which sessions have clients.
func (g *Gateway) refreshQuiet() {
	if shared := g.shared.Get(); shared != nil {
		shared.keeper.Quiet.Refresh()
	}
}

// QuestionIn deals with a question that a request has raised in a session's tab. It says whether the
// tab is behind, and so must do without an answer.
func (g *Gateway) QuestionIn(tab int, what, url string) (behind bool) {
	shared := g.shared.Get()
	return shared != nil && shared.keeper.Quiet.Raised(tab, what, url)
}

// overtakes says whether the call is a script for a tab that is busy, as with opening a link. Most
// clients run every script with a user gesture, so it must wait.
func (r *request) overtakes() bool {
	return r.rule.Action == policy.RunScript && r.on.place.Kind == targets.Tab && r.c.keeper.Quiet.Busy(r.on.place.Tab)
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
	opener := c.keeper.Quiet.OpenerOf(target)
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
