package quiet

import (
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// watchRedirects has Chrome show us the answer to each navigation in a part, while its tab is behind.
// No script sees a server's redirect, and Chrome would start another app for it, or cover the page to ask.
func (p *part) watchRedirects(s state) {
	if s.Behind {
		p.send("Fetch.enable", cdp.Object{"patterns": []cdp.Object{{"resourceType": "Document", "requestStage": "Response"}}})
	} else {
		p.send("Fetch.disable", nil)
	}
}

// answered lets a navigation go on, unless its server sends it to another app.
func (g *Guard) answered(p *part, m cdp.Message) {
	type header struct{ Name, Value string }
	answer := cdp.Params[struct {
		RequestID          string
		ResponseStatusCode int
		ResponseHeaders    []header
	}](m)
	toApp := func(h header) bool { return strings.EqualFold(h.Name, "Location") && opensApp(h.Value) }
	if answer.ResponseStatusCode/100 != 3 || !slices.ContainsFunc(answer.ResponseHeaders, toApp) {
		p.send("Fetch.continueRequest", cdp.Object{"requestId": answer.RequestID})
		return
	}
	g.stopping(p.tab, "app")
	p.send("Fetch.failRequest", cdp.Object{"requestId": answer.RequestID, "errorReason": "Aborted"})
}
