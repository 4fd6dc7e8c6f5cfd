// Package plain makes untrusted text, such as a page's title, safe to show and to keep.
package plain

import (
	"regexp"
	"strings"
	"unicode"
)

// Line returns text as one line of valid UTF-8 with at most limit characters. Whatever could
// steer a terminal or reorder the text around it becomes a space.
func Line(text string, limit int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

// Address returns a URL without the parts that carry secrets: its query, fragment and password.
// Of a URL that is its own content, only the scheme is left.
func Address(url string) string {
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		url = url[:end]
	}
	if scheme, _, _ := strings.Cut(url, ":"); scheme == "data" || scheme == "javascript" {
		return scheme + ":"
	}
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return url
	}
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + rest[strings.LastIndex(authority, "@")+1:]
}

// Chrome titles an untitled page with its address, less the scheme and with its spaces
// unescaped, so a query in a title may run to the end.
var titleQuery = regexp.MustCompile(`(?s)^(.*?[./:](?:.*?\S)??)[?#]\S.*`)

// Title returns a tab's title without what [Address] leaves out, in case it is the tab's address.
func Title(title string) string {
	if strings.HasPrefix(title, "data:") {
		return Address(title)
	}
	return titleQuery.ReplaceAllString(title, "$1")
}
