package quiet

import (
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// intercept has Chrome show us two kinds of request in a part, while its tab is behind. One is the answer
// to each navigation: no script sees a server's redirect, and Chrome would start another app for it, or
// cover the page to ask. The other is what the page must do without: see without.go.
func (p *part) intercept(s state) {
	if !s.Behind {
		p.send("Fetch.disable", nil)
		return
	}
	patterns := []cdp.Object{{"resourceType": "Document", "requestStage": "Response"}}
	for prefix := range strings.FieldsSeq(s.Refused) {
		patterns = append(patterns, cdp.Object{"urlPattern": prefix + "*"})
	}
	p.send("Fetch.enable", cdp.Object{"patterns": patterns})
}

// pausedRequest is a request that intercept has asked for.
type pausedRequest struct {
	RequestID, FrameID, ResourceType string
	Request                          struct{ Method, URL string }
	ResponseErrorReason              string
	ResponseStatusCode               int
	ResponseHeaders                  []header
}

type header struct{ Name, Value string }

func (r pausedRequest) unsent() bool { return r.ResponseStatusCode == 0 && r.ResponseErrorReason == "" }

func (r pausedRequest) leadsToApp() bool {
	toApp := func(h header) bool { return strings.EqualFold(h.Name, "Location") && opensApp(h.Value) }
	return r.ResponseStatusCode/100 == 3 && slices.ContainsFunc(r.ResponseHeaders, toApp)
}

func (g *Guard) intercepted(p *part, m cdp.Message) {
	t, r := p.tab, cdp.Params[pausedRequest](m)
	fail := func(why string) {
		p.send("Fetch.failRequest", cdp.Object{"requestId": r.RequestID, "errorReason": why})
	}
	switch isPage := r.FrameID == t.page && r.ResourceType == "Document"; {
	case r.leadsToApp():
		g.stopping(t, "app")
		fail("Aborted")
	case r.unsent() && !isPage:
		fail("AccessDenied")
	default:
		if isPage {
			t.edit(func() { t.loading.answer(r.Request.Method, r.Request.URL) })
		}
		p.send("Fetch.continueRequest", cdp.Object{"requestId": r.RequestID})
	}
}
