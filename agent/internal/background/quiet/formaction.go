package quiet

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// allowsForm says whether a frame's content policies are sure to let a form go where it leads.
// Chrome skips their form-action for a Ctrl-click, so any other form must not be sent with one.
func (f frame) allowsForm(ctx context.Context, sent form) bool {
	var reply struct{ Status struct{ CSP []contentPolicy } }
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	err := f.tab.conn.Call(ctx, f.session, "Network.getSecurityIsolationStatus", cdp.Object{"frameId": f.id}, &reply)
	return err == nil && !slices.ContainsFunc(reply.Status.CSP, func(p contentPolicy) bool { return p.mayForbid(sent) })
}

// form is where a form leads, less any query, and the origin of its frame.
type form struct{ Action, From string }

type contentPolicy struct {
	EffectiveDirectives string
	IsEnforced          bool
}

// mayForbid errs towards yes, which only leaves the form to Chrome.
func (p contentPolicy) mayForbid(sent form) bool {
	for directive := range strings.SplitSeq(p.EffectiveDirectives, ";") {
		if words := strings.Fields(directive); len(words) > 0 && strings.EqualFold(words[0], "form-action") {
			return p.IsEnforced && !slices.ContainsFunc(words[1:], sent.matches)
		}
	}
	return false
}

// hostSource has a scheme, a host, a port and a path, of which only the host must be there.
var hostSource = regexp.MustCompile(`^(?:(\w+)://)?([\w.*-]+)(?::(\d+|\*))?(/.*)?$`)

// matches compares a form with one source of a policy: https://www.w3.org/TR/CSP3/#match-url-to-source-expression
func (f form) matches(source string) bool {
	to, err := url.Parse(f.Action)
	if err != nil || to.Host == "" {
		return false
	}
	switch source := strings.ToLower(source); source {
	case "*", "http:", to.Scheme + ":":
		return true
	case "'self'":
		return f.From == to.Scheme+"://"+to.Host
	}
	parts := hostSource.FindStringSubmatch(source)
	if parts == nil {
		return false
	}
	scheme, host, port, path := strings.ToLower(parts[1]), strings.ToLower(parts[2]), parts[3], parts[4]
	if scheme == "" {
		scheme, _, _ = strings.Cut(f.From, ":")
	}
	upgrades := scheme == "http" && port == ""
	return (scheme == to.Scheme || upgrades) && hostMatches(host, to) && portMatches(port, to) && pathMatches(path, to)
}

func hostMatches(host string, to *url.URL) bool {
	return host == "*" || host == to.Hostname() || strings.HasPrefix(host, "*.") && strings.HasSuffix(to.Hostname(), host[1:])
}

func portMatches(port string, to *url.URL) bool {
	usual := map[string]string{"http": "80", "https": "443"}[to.Scheme]
	return port == "*" || port == to.Port() || port == usual && to.Port() == ""
}

func pathMatches(path string, to *url.URL) bool {
	return path == "" || path == to.Path || strings.HasSuffix(path, "/") && strings.HasPrefix(to.Path, path)
}
