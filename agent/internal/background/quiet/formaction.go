package quiet

import (
	"context"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// plainlyAllowsForm says whether a frame's content policies are sure to let a form go where it leads.
// Chrome skips their form-action for a Ctrl-click, so any other form must not be sent with one.
func (f frame) plainlyAllowsForm(ctx context.Context, form link) bool {
	var reply struct{ Status struct{ CSP []contentPolicy } }
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	err := f.tab.conn.Call(ctx, f.session, "Network.getSecurityIsolationStatus", cdp.Object{"frameId": f.id}, &reply)
	return err == nil && !slices.ContainsFunc(reply.Status.CSP, func(p contentPolicy) bool { return p.mayForbid(form) })
}

type contentPolicy struct {
	EffectiveDirectives string
	IsEnforced          bool
}

// mayForbid knows only the sources that name a whole origin. Chrome is left to judge the rest.
func (p contentPolicy) mayForbid(form link) bool {
	scheme, host, _ := strings.Cut(form.Origin, "//")
	allows := func(source string) bool {
		return source == "'self'" && form.Own || host != "" && (source == "*" || source == scheme || source == form.Origin || source == host && scheme == "https:")
	}
	for directive := range strings.SplitSeq(strings.ToLower(p.EffectiveDirectives), ";") {
		if words := strings.Fields(directive); len(words) > 0 && words[0] == "form-action" {
			return p.IsEnforced && !slices.ContainsFunc(words[1:], allows)
		}
	}
	return false
}
