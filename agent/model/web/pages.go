package web

import (
	"regexp"
	"strings"
	"unicode"
)

// The extension gets these patterns too, so they are written to mean the same in JavaScript.
const (
	// OrdinaryPages matches what a session may drive: the web, blank pages, data, local files, error
	// pages, the PDF viewer, and chrome://terms, which Lighthouse visits. Any other page, such as one of
	// Chrome's own or an extension's, may show the person's tabs, history or passwords.
	OrdinaryPages = `^(view-source:|blob:|filesystem:)*((https?|wss?|file|data|chrome-error):|null/|` +
		`(about:blank|about:srcdoc|chrome://terms/?)([?#]|$)|chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/)`
	// NewTabPages matches the new-tab page, which a session gets as a blank one.
	NewTabPages = `^chrome://(newtab|new-tab-page|new-tab-page-third-party)/`
)

var ordinaryPages, newTabPages = regexp.MustCompile(OrdinaryPages), regexp.MustCompile(NewTabPages)

// IsBrowserPage says whether an address is outside OrdinaryPages. One with no scheme is no page at all.
func IsBrowserPage(address string) bool {
	if strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
		return false
	}
	address = Squeezed(address)
	return anyScheme.MatchString(address) && !ordinaryPages.MatchString(address)
}

// IsNewTab says whether an address is that of the new-tab page.
func IsNewTab(address string) bool { return newTabPages.MatchString(address) }

// Squeezed is the start of an address, in lower case and without the characters that Chrome may ignore there.
func Squeezed(address string) string {
	var start []rune
	for _, r := range address {
		if r > ' ' {
			start = append(start, unicode.ToLower(r))
		}
		if len(start) == 200 {
			break
		}
	}
	return string(start)
}
