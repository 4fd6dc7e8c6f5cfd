package policy

import (
	"net/url"
	"slices"
	"strings"

	"tabwarden/extension"
)

// controlPages start the names of the chrome:// pages that list other tabs or end the browser.
var controlPages = strings.Fields(`browser-crash crashbrowser discards extensions hang history inducebrowser inspect
	kill quit restart settings tab-search tab-strip uithreadhang`)

// ControlsChrome says whether a page would give a session power over other tabs, or the whole browser.
func ControlsChrome(address string) bool {
	// Chrome ignores these characters in an address, and how many slashes follow its scheme.
	address = strings.ToLower(strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, address))
	scheme, rest, _ := strings.Cut(strings.ReplaceAll(address, "view-source:", ""), ":")
	host := strings.TrimLeft(rest, `/\`)
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndex(host, "@")+1:]
	if plain, err := url.PathUnescape(host); err == nil {
		host = strings.ToLower(plain)
	}
	switch scheme {
	case "chrome", "about":
		return slices.ContainsFunc(controlPages, func(page string) bool { return strings.HasPrefix(host, page) })
	case "chrome-extension":
		return strings.HasPrefix(host, extension.ID)
	}
	return scheme == "devtools"
}
