package fence

import (
	"context"
	"errors"
	"net/netip"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/extension"
)

// Judge decides on addresses.
type Judge struct {
	Rules *latest.Value[access.Rules]
	Ask   func(ctx context.Context, session, site string) (yes bool) // nil says no
	// Confirm waits for the person's answer to a write. Nil says no.
	Confirm func(ctx context.Context, write access.Write, ask model.Ask) (yes bool)
	// CauseOf, if set, says what has led to the write that a page has just begun.
	CauseOf func(ctx context.Context, session, page string) Cause
	Record  func(activity.Event)
	// OnProblem, if set, is called when a fence's Problems have changed.
	OnProblem func()

	gate string
}

// Cause is the action that led to a write.
type Cause struct {
	Label     string
	Picture   []byte
	Passwords []string // the names of the page's password fields
}

// Request is a session's wish for an address.
type Request struct {
	Session string
	Tab     int // 0 if it is not known
	Private bool
	URL     string
	Part    bool // of a page, and not the page itself
	Arrived bool // the page is there already, and is sent away whatever the person might say
}

// Decide says how a request stands now.
func (j Judge) Decide(r Request) access.Decision {
	rules := j.Rules.Get()
	switch sites := rules.SitesOf(r.Session); {
	case j.IsGate(r.URL):
		return access.Decision{Access: access.Open}
	case web.IsBrowserPage(r.URL):
		return decideBrowserPage(rules, r)
	case isLocal(r.URL, rules.DashboardPort, dashboardPath):
		return access.Decision{Site: "the dashboard", Rule: fixedRule}
	case rules.DebugPort != 0 && isLocal(r.URL, rules.DebugPort, "/devtools/"):
		return access.Decision{Site: "Chrome's debugging port", Rule: fixedRule}
	case r.Part:
		return sites.Load(r.URL)
	default:
		return sites.Page(r.URL)
	}
}

// IsGate says whether an address is at the gate of the judge's fence.
func (j Judge) IsGate(address string) bool { return j.gate != "" && strings.HasPrefix(address, j.gate) }

// Admit returns nil if a request may go on, which may take the person's answer. It records a refusal.
func (j Judge) Admit(ctx context.Context, r Request) error {
	decision := j.Decide(r)
	if decision.Access == access.Ask && !r.Arrived {
		j.ask(ctx, r.Session, decision.Site)
		if decision = j.Decide(r); decision.Access == access.Ask {
			return j.refuse(r, decision.Why()+", and they have not given it")
		}
	}
	if decision.Access != access.Open {
		return j.refuse(r, decision.Why())
	}
	return nil
}

// ask waits for the person. A yes shows in the rules.
func (j Judge) ask(ctx context.Context, session, site string) {
	if j.Ask != nil {
		j.Ask(ctx, session, site)
	}
}

func (j Judge) refuse(r Request, why string) error {
	event := activity.Blocked(r.Session, r.Tab, r.URL, why)
	event.Private = r.Private
	j.Record(event)
	return errors.New(why)
}

// dashboardPath is the same at any port, as at the near end of a tunnel.
const dashboardPath = "/tabwarden-dashboard/"

// isLocal says whether an address is on this machine, at a port or under a path.
func isLocal(address string, port int, path string) bool {
	site, _ := web.SiteOf(address)
	ip, _ := netip.ParseAddr(strings.Trim(site, "[]"))
	if !ip.IsLoopback() && !ip.IsUnspecified() && !strings.HasSuffix("."+site, ".localhost") {
		return false
	}
	url, err := whatwg.Parse(address)
	for err == nil && url.OpaquePath() { // As in view-source:http://localhost.
		url, err = whatwg.Parse(url.Pathname())
	}
	return err != nil || port != 0 && url.DecodedPort() == port || strings.HasPrefix(url.Pathname(), path)
}

const fixedRule = "a rule that no setting changes"

// decideBrowserPage is for one of Chrome's own pages, or an extension's. In a private Chrome those show nothing
// of the person's, but could lift the site rules.
func decideBrowserPage(rules access.Rules, r Request) access.Decision {
	switch start := web.Squeezed(r.URL); {
	case strings.Contains(start, extension.ID):
		return access.Decision{Site: "tabwarden's own page", Rule: fixedRule} // A script there could take any tab.
	case strings.Contains(start, "devtools:"):
		return access.Decision{Site: "DevTools' own page", Rule: fixedRule} // It reads any file.
	case rules.Of(r.Session).Allows(config.BrowserPages), r.Private && rules.SitesOf(r.Session).Empty():
		return access.Decision{Access: access.Open}
	}
	return access.Decision{
		Site: "a page that is not on the web, such as Chrome's own or an extension's,",
		Rule: `default, since it may show the person's tabs or passwords; allow = ["browser_pages"] opens those`,
	}
}
