package gate0

import "strings"

// An address is a URL in the parts that are compared. Each keeps its leading delimiter, so an empty
// query ("?") differs from none. net/url is no use here: it refuses URLs that Chrome shows.
type address struct{ origin, path, query, fragment string }

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func isAddress(url string) bool {
	origin := splitAddress(url).origin
	return strings.Contains(origin, "://") || strings.HasPrefix(origin, "about:") || strings.HasPrefix(origin, "data:")
}

// addressMatches reports whether a tab's URL has the wanted origin, and exactly the wanted path,
// query and fragment where those are given.
func addressMatches(wantURL, tabURL string) bool {
	want, tab := splitAddress(wantURL), splitAddress(tabURL)
	return want.origin == tab.origin &&
		(want.path == "" || want.path == tab.path) &&
		(want.query == "" || want.query == tab.query) &&
		(want.fragment == "" || want.fragment == tab.fragment)
}

func splitAddress(url string) address {
	var a address
	url, a.fragment = cutBefore(url, "#")
	url, a.query = cutBefore(url, "?")
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		a.origin = url
		return a
	}
	rest, a.path = cutBefore(rest, "/")
	if a.path == "" && a.query+a.fragment != "" {
		a.path = "/"
	}
	scheme = strings.ToLower(scheme)
	host := strings.ToLower(rest[strings.LastIndex(rest, "@")+1:])
	a.origin = scheme + "://" + strings.TrimSuffix(host, defaultPorts[scheme])
	return a
}

func cutBefore(text, delimiter string) (before, from string) {
	if i := strings.Index(text, delimiter); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
