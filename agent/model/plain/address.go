package plain

import (
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Address returns a URL without the parts that carry secrets: its query, fragment and password, and
// its path's parameters. A segment that looks like a secret is cut to its first few characters and
// an ellipsis. Of a URL that is its own content, only the scheme is left.
func Address(address string) string {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	if scheme, _, _ := strings.Cut(address, ":"); scheme == "data" || scheme == "javascript" {
		return scheme + ":"
	}
	var prefix string
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.Contains(scheme, "/") {
		prefix, address = scheme+"://", rest
	}
	parts := strings.Split(address, "/")
	if parts[0] == "" { // It is a file's.
		return prefix + address
	}
	parts[0] = parts[0][strings.LastIndex(parts[0], "@")+1:]
	for i := 1; i < len(parts); i++ {
		segment, _, _ := strings.Cut(parts[i], ";")
		if isSecret(segment, announcesSecret.MatchString(parts[i-1])) {
			runes := []rune(segment)
			segment = string(runes[:min(4, len(runes)/3)]) + "…"
		}
		parts[i] = segment
	}
	return prefix + strings.Join(parts, "/")
}

var (
	announcesSecret = regexp.MustCompile(`(?i)^[a-z_-]*(reset|token|verif|confirm|invit|magic|activat|unsubscribe|recover|otp|code)[a-z_-]*$`)
	uuid            = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	alphanumerics   = regexp.MustCompile(`[A-Za-z0-9]+`)
	// A word in any usual case, perhaps numbered; a number, perhaps with its unit; or the likes of "k8s".
	wordlike   = regexp.MustCompile(`^(([a-z]{1,20}|[A-Z]{1,12})?([A-Z][a-z]{2,19})*\d{0,4}|\d{1,15}[a-z]{0,2}|.{1,3})$`)
	consonants = regexp.MustCompile(`(?i)[bcdfgjklmnpqrstvwxz]{6}`)
	digits     = regexp.MustCompile(`^\d+$`)
)

// isSecret says whether a segment is long, or follows a word such as "reset", and is not made of words.
func isSecret(segment string, announced bool) bool {
	if unescaped, err := url.PathUnescape(segment); err == nil {
		segment = unescaped
	}
	switch length := utf8.RuneCountInString(segment); {
	case length < 6, length < 16 && !announced:
		return false
	case uuid.MatchString(segment), digits.MatchString(segment):
		return true
	}
	for _, run := range alphanumerics.FindAllString(segment, -1) {
		if !wordlike.MatchString(run) || consonants.MatchString(run) {
			return true
		}
	}
	return false
}

// An address among words has a scheme, or starts like a host's or a file's name. What ends it may be punctuation.
var addressInText = regexp.MustCompile(`(?i)(\b[a-z][a-z0-9+.-]*://|[\w-][.:][\w.:-]+[/?#])[^\s"<>]*[^\s"'<>.,;:)?#]`)

// Text applies [Address] to each address in a text.
func Text(text string) string {
	if !strings.ContainsAny(text, "/?#") {
		return text
	}
	return addressInText.ReplaceAllStringFunc(text, Address)
}

// Chrome titles an untitled page with its address, less the scheme and with its spaces unescaped.
var addressAsTitle = regexp.MustCompile(`^(data:|(https?://)?[a-z0-9.:\[\]-]+/)`)

// Title is [Text] for a tab's title.
func Title(title string) string {
	if addressAsTitle.MatchString(title) {
		return Address(title)
	}
	return Text(title)
}
