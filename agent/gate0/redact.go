package gate0

import (
	"regexp"

	"tabwarden/agent/model/plain"
)

// The most characters that a verdict keeps of one piece of text.
const (
	maxTitle = 200
	maxText  = 500
)

// A word that may be an address. A question mark that ends it is punctuation.
var addressWord = regexp.MustCompile(`[^\s?#]*[./:]\S*[^\s?]`)

// safeText makes a label or an error's text plain, and takes the secrets out of any address in it.
func safeText(text string) string {
	return plain.Line(addressWord.ReplaceAllStringFunc(text, plain.Address), maxText)
}

func safeAddress(url string) string { return plain.Line(plain.Address(url), maxText) }

func safeTitle(title string) string { return plain.Line(safeText(plain.Title(title)), maxTitle) }
