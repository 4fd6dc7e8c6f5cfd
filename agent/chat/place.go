package chat

import (
	"encoding/json"
	"slices"

	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/model"
)

// intent is what a call has to do with the server's current tab.
type intent int

const (
	acts        intent = iota // in the current tab, for all that we know
	navigates                 // the current tab, whose page is lost
	lists                     // the tabs, and so shows which is current
	chooses                   // a tab, or opens one
	closes                    // one tab
	leaves                    // the browser, to connect afresh at the next call
	standsAside               // it is one of our own tools
)

// intentOf knows the tools of Playwright MCP and chrome-devtools-mcp.
func intentOf(call mcp.Call) intent {
	name := call.Name
	if name == "browser_tabs" {
		var arguments struct{ Action string }
		_ = json.Unmarshal(call.Arguments, &arguments)
		name += " " + arguments.Action
	}
	switch name {
	case "browser_navigate":
		return navigates
	case "browser_tabs list", "list_pages":
		return lists
	case "browser_tabs new", "browser_tabs select", "new_page", "select_page":
		return chooses
	case "browser_tabs close", "close_page":
		return closes
	case "browser_close":
		return leaves
	case "ask_person", "show_tab":
		return standsAside
	}
	return acts
}

var openTab = mcp.Call{Name: "browser_tabs", Arguments: json.RawMessage(`{"action":"new"}`)}

// place is how far the server's current tab is the one that the model means. A server that loses
// its tab falls to a neighbour, and says nothing.
type place struct {
	chosen  bool   // the model opened, selected or navigated the current tab
	strayed bool   // the server has fallen to another tab since
	hazard  string // why, until a call has been stopped for it or the model has seen its tabs
	shifted bool   // a tab has gone since the model's last result, so the tabs' numbers are off
	closing int    // tabs that the model has closed, whose events are still to come
}

// lose notes that the current tab has gone.
func (p *place) lose(why string) { p.chosen, p.strayed, p.hazard = false, true, why }

// admit decides on a call. It returns why the call must not be made, or else whether it needs a new tab.
func (p *place) admit(call intent, tabs []model.Tab) (refusal string, newTab bool) {
	switch {
	case call == navigates:
		handed := slices.ContainsFunc(tabs, func(tab model.Tab) bool { return tab.Origin != model.Opened })
		return "", p.strayed || !p.chosen && handed
	case p.hazard != "" && (call == acts || call == closes):
		refusal, p.hazard = p.hazard, ""
	case p.shifted && call == closes:
		refusal = "one of your tabs has gone"
	case call == closes:
		p.closing++
	}
	return refusal, false
}

// settle notes the outcome of a call that was made.
func (p *place) settle(call intent, failed bool) {
	p.shifted = false
	switch {
	case failed && call == closes:
		p.closing = max(0, p.closing-1)
	case failed:
	case call == chooses || call == navigates && p.hazard == "":
		p.chosen, p.strayed, p.hazard = true, false, ""
	case call == lists:
		p.hazard = ""
	case call == closes || call == leaves:
		p.chosen = false
	}
}
