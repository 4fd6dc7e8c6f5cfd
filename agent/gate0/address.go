package gate0

import (
	"fmt"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// chromeParser follows the URL standard, and escapes ^ and | in a path as Chrome does. net/url
// refuses addresses that Chrome takes, and escapes others differently.
var chromeParser = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^', '|')))

// Openable returns an address as Chrome writes it, or explains why no tab may be opened at it.
func Openable(url string) (string, error) {
	parsed, err := chromeParser.Parse(url)
	if err != nil || !slices.Contains([]string{"http", "https", "file", "about", "chrome"}, parsed.Scheme()) {
		return "", fmt.Errorf("%q is not a URL that a tab can open: give it whole, such as https://example.com", safeAddress(url))
	}
	return parsed.String(), nil
}

// An address is a URL in the parts that are compared. Each keeps its leading delimiter, so an empty
// query ("?") differs from none.
type address struct{ origin, path, query, fragment string }

func isAddress(url string) bool {
	origin := readAddress(url).origin
	return strings.Contains(origin, "://") || strings.HasPrefix(origin, "about:") || strings.HasPrefix(origin, "data:")
}

// addressMatches reports whether a tab's URL has the wanted origin, and exactly the wanted path,
// query and fragment where those are given.
func addressMatches(wantURL, tabURL string) bool {
	want, tab := readAddress(wantURL), readAddress(tabURL)
	return want.origin == tab.origin &&
		(want.path == "" || want.path == tab.path || isBareOrigin(wantURL)) &&
		(want.query == "" || want.query == tab.query) &&
		(want.fragment == "" || want.fragment == tab.fragment)
}

// isBareOrigin tells https://example.com from https://example.com/, which Chrome reads alike.
func isBareOrigin(url string) bool {
	_, rest, ok := strings.Cut(url, "://")
	return ok && !strings.ContainsAny(rest, `/\?#`)
}

// readAddress leaves an address as it is if the standard refuses it, since Chrome shows a few of those.
func readAddress(url string) (a address) {
	if parsed, err := chromeParser.Parse(url); err == nil {
		url = parsed.String()
	}
	url, a.fragment = cutBefore(url, "#")
	url, a.query = cutBefore(url, "?")
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		a.origin = url
		return a
	}
	rest, a.path = cutBefore(rest, "/")
	a.origin = scheme + "://" + strings.ToLower(rest[strings.LastIndex(rest, "@")+1:])
	return a
}

func cutBefore(text, delimiter string) (before, from string) {
	if i := strings.Index(text, delimiter); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
