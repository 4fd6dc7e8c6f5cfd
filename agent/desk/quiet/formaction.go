package quiet

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// formVerdict is what a frame's content policies make of a form.
type formVerdict int

const (
	formUnsure formVerdict = iota // so it is left to Chrome
	formAllowed
	formForbidden
)

// judgeForm does Chrome's work, since Chrome skips a policy's form-action for a Ctrl-click. With a plain
// one it opens a tab in front first, and only then refuses.
func (f frame) judgeForm(ctx context.Context, sent form) formVerdict {
	var reply struct{ Status struct{ CSP []contentPolicy } }
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	if f.tab.conn.Call(ctx, f.session, "Network.getSecurityIsolationStatus", cdp.Object{"frameId": f.id}, &reply) != nil {
		return formUnsure
	}
	switch {
	case !slices.ContainsFunc(reply.Status.CSP, func(p contentPolicy) bool { return p.forbids(sent) }):
		return formAllowed
	case sent.From == "null": // No script can tell what 'self' stands for.
		return formUnsure
	}
	return formForbidden
}

// form is where a form leads, less any query, and the origin of its frame.
type form struct{ Action, From string }

type contentPolicy struct {
	EffectiveDirectives string
	IsEnforced          bool
}

func (p contentPolicy) forbids(sent form) bool {
	for directive := range strings.SplitSeq(p.EffectiveDirectives, ";") {
		if words := strings.Fields(directive); len(words) > 0 && strings.EqualFold(words[0], "form-action") {
			return p.IsEnforced && !slices.ContainsFunc(words[1:], sent.matches)
		}
	}
	return false
}

// hostSource has a scheme, a host, a port and a path, of which only the host must be there. A query counts for nothing.
var hostSource = regexp.MustCompile(`^(?:(\w+)://)?([\w.*-]+)(?::(\d+|\*))?(/[^?#]*)?(?:[?#].*)?$`)

// matches compares a form with one source of a policy: https://www.w3.org/TR/CSP3/#match-url-to-source-expression
func (f form) matches(source string) bool {
	to, err := url.Parse(f.Action)
	if err != nil {
		return false
	}
	switch keyword := strings.ToLower(source); {
	case keyword == to.Scheme+":":
		return true
	case to.Host == "":
		return false
	case keyword == "*", keyword == "http:":
		return true
	case keyword == "'self'":
		return f.From == to.Scheme+"://"+to.Host || f.matches(f.From)
	}
	parts := hostSource.FindStringSubmatch(source)
	if parts == nil {
		return false
	}
	scheme, host, port, path := strings.ToLower(parts[1]), strings.ToLower(parts[2]), parts[3], parts[4]
	if scheme == "" {
		scheme, _, _ = strings.Cut(f.From, ":")
	}
	if scheme == "http" && to.Scheme == "https" && (port == "" || port == "80" || port == "*") {
		scheme, port = "https", strings.Replace(port, "80", "443", 1)
	}
	return scheme == to.Scheme && hostMatches(host, to) && portMatches(port, to) && pathMatches(path, to)
}

func hostMatches(host string, to *url.URL) bool {
	return host == "*" || host == to.Hostname() || strings.HasPrefix(host, "*.") && strings.HasSuffix(to.Hostname(), host[1:])
}

func portMatches(port string, to *url.URL) bool {
	usual := map[string]string{"http": "80", "https": "443"}[to.Scheme]
	return port == "*" || port == to.Port() || port == usual && to.Port() == ""
}

func pathMatches(escaped string, to *url.URL) bool {
	path, err := url.PathUnescape(escaped)
	if err != nil {
		path = escaped
	}
	return path == "" || path == to.Path || strings.HasSuffix(path, "/") && strings.HasPrefix(to.Path, path)
}
