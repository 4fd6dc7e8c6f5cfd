// Package plain makes untrusted text, such as a page's title, safe to show and to keep.
package plain

import (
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
