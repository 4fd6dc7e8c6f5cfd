package gate0

import (
	"regexp"
	"strings"

	"tabwarden/agent/plain"
)

// The most characters that a verdict keeps of one piece of text.
const (
	maxTitle   = 200
	maxText    = 500
	maxMessage = 2000
)

var (
	// A word that may be an address. A question mark that ends it is punctuation.
	addressWord = regexp.MustCompile(`[^\s?#]*[./:]\S*[^\s?]`)
	// Chrome titles an untitled page with its address, less the scheme and with its spaces
	// unescaped, so a query in a title may run to the end.
	titleQuery = regexp.MustCompile(`(?s)^(.*?[./:](?:.*?\S)??)[?#]\S.*`)
)

// safeText makes a label or an error's text plain, and takes the secrets out of any address in it.
func safeText(text string) string {
	return plain.Line(addressWord.ReplaceAllStringFunc(text, plain.Address), maxText)
}

func safeAddress(url string) string { return plain.Line(plain.Address(url), maxText) }

func safeTitle(title string) string {
	if strings.HasPrefix(title, "data:") {
		return plain.Address(title)
	}
	return plain.Line(safeText(titleQuery.ReplaceAllString(title, "$1")), maxTitle)
}
