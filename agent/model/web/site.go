// Package web reads addresses, and sites as people type them, as Chrome would.
package web

import (
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"
)

// Files is the site of every file: address. Any other site is a host as Chrome writes it: in lower-case
// ASCII, with brackets around an IPv6 address, and here with no dot at its end.
const Files = "file://"

var (
	// plainAddress matches most of what Chrome reports, and spares it the standard's parser, which is slow.
	plainAddress = regexp.MustCompile(`^(?:https?|wss?)://((?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*)(?::(?:[1-5]?\d{1,4}|6[0-4]\d{3}))?(?:/|$)`)
	breaks       = strings.NewReplacer("\t", "", "\n", "", "\r", "")
	anyScheme    = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	typedScheme  = regexp.MustCompile(`^([a-z*][a-z0-9+-]*)?://`)
	hostName     = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
)

// SiteOf finds the site of an address as Chrome would read it. The site is "" for an address that has
// none, such as about:blank or a data: address. ok is false if the address cannot be read.
func SiteOf(address string) (site string, ok bool) {
	if plain := plainAddress.FindStringSubmatch(address); plain != nil {
		return plain[1], true
	}
	// Chrome ignores these characters.
	address = strings.TrimFunc(address, func(r rune) bool { return r <= ' ' })
	address = breaks.Replace(address)
	for {
		scheme := anyScheme.FindString(address)
		switch strings.ToLower(scheme) {
		case "blob:", "filesystem:", "view-source:":
			address = strings.TrimLeft(address[len(scheme):], " ")
		case "http:", "https:", "ws:", "wss:", "ftp:":
			return hostOf(address)
		case "file:":
			return Files, true
		case "":
			return "", address == "" || strings.HasPrefix(address, "null/") // The blob of a page that has no site.
		default:
			return "", true
		}
	}
}

func hostOf(address string) (host string, ok bool) {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	parsed, err := whatwg.Parse(address)
	if err != nil {
		return "", false
	}
	host = strings.TrimRight(parsed.Hostname(), ".")
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && ip.Is4In6() {
		host = ip.Unmap().String()
	}
	return host, host != ""
}

// WholeSiteOf is the site that a person sees an address as part of: bank.example for
// https://login.bank.example/. It is "" for an address that has none.
func WholeSiteOf(address string) string {
	site, _ := SiteOf(address)
	if whole, err := publicsuffix.EffectiveTLDPlusOne(site); err == nil && !isIP(site) {
		site = whole
	}
	if !IsSite(site) { // As with the host 10.0.., which is a name only while it has its dots.
		return ""
	}
	return site
}

// IsSite says whether a text is a site as it is written here.
func IsSite(text string) bool {
	site, _ := SiteOf("http://" + text)
	return text == Files || text == site && site != ""
}

// Covers says whether a host is a site, or one of its subdomains.
func Covers(site, host string) bool { return host == site || strings.HasSuffix(host, "."+site) }

func isIP(site string) bool {
	_, err := netip.ParseAddr(strings.Trim(site, "[]"))
	return err == nil
}

// ReadSite reads a site as people type or paste it, or says why it might mean something else.
// A scheme, a port, a path, "*." and "www." make no difference.
func ReadSite(typed string) (string, error) {
	text := strings.ToLower(strings.TrimFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }))
	if text == "file:" || strings.HasPrefix(text, "file:/") {
		return Files, nil
	}
	text = strings.Replace(text, "[*.]", "*.", 1) // As Chrome's own settings write it.
	scheme := typedScheme.FindString(text)
	host, path := text[len(scheme):], ""
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host, path = host[:end], host[end:]
	}
	host, below := strings.CutPrefix(strings.TrimPrefix(strings.TrimSuffix(host, ":*"), "*."), ".")
	below = below || strings.HasPrefix(text[len(scheme):], "*.")
	if ip, err := netip.ParseAddr(host); err == nil && ip.Is6() {
		host = "[" + host + "]"
	}
	if err := checkTyped(text, scheme, host); err != nil {
		return "", err
	}
	site, ok := hostOf("http://" + host)
	switch {
	case !ok || !IsSite(site) || site == "http" || site == "https" || !isIP(site) && !hostName.MatchString(site):
		return "", errors.New("is not the name of a site; " + likeThis)
	case isIP(site):
		return site, checkIP(site, host, path, scheme)
	case !strings.Contains(site, ".") && site != "localhost" && scheme == "" && !below:
		return "", fmt.Errorf(`could be part of a name, or a whole one; write the site in full, such as "%[1]s.com", or "http://%[1]s" for a machine of that name`, site)
	}
	return withoutWWW(site), nil
}

const likeThis = `write one such as "bank.example"`

func checkTyped(text, scheme, host string) error {
	switch {
	case text == "":
		return errors.New("is empty; " + likeThis)
	case strings.ContainsFunc(text, unicode.IsSpace) || strings.ContainsAny(host, ",;|") || strings.Contains(text, ",http"):
		return errors.New(`looks like more than one site; give each its own quotes, as in ["a.example", "b.example"]`)
	case host == "" && scheme == "":
		return fmt.Errorf("looks like a path; write %q for all local files, or the name of a site", Files)
	case !slices.Contains([]string{"", "://", "*://", "http://", "https://", "ws://", "wss://", "ftp://"}, scheme):
		return errors.New("is not a web address; " + likeThis)
	case host == "*":
		return errors.New("would be every site; list the sites that may be used under `only`")
	case strings.Contains(host, "*"):
		return errors.New("has a * within the name; name each site, which covers its subdomains")
	case strings.Contains(host, "@"):
		return errors.New("has an @, as a mail address or a login has; write only the site")
	}
	return nil
}

// checkIP refuses what the standard would read as an address that the person did not mean, such as 192.168.1.
func checkIP(site, host, path, scheme string) error {
	switch bits := strings.TrimPrefix(path, "/"); {
	case scheme == "" && bits != "" && strings.Trim(bits, "0123456789") == "":
		return errors.New("looks like a range of addresses; list each address")
	case !strings.HasPrefix(host, "[") && strings.TrimRight(strings.Split(host, ":")[0], ".") != site:
		return fmt.Errorf("would be read as the address %s; write all four numbers, with no leading zeros", site)
	}
	return nil
}

// withoutWWW gives the site that a person means by www.bank.example, but leaves www.gov.uk alone.
func withoutWWW(site string) string {
	if rest, found := strings.CutPrefix(site, "www."); found {
		if _, err := publicsuffix.EffectiveTLDPlusOne(rest); err == nil {
			return withoutWWW(rest)
		}
	}
	return site
}

// Covering yields a site, and then each site that it is a subdomain of.
func Covering(site string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(site); {
			_, site, more = strings.Cut(site, ".")
		}
	}
}
