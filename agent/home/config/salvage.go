package config

import (
	"os"
	"regexp"
	"strings"

	"tabwarden/agent/model/web"
)

// A parser gives up at the first mistake, so these pick out whatever looks like a rule.
var (
	looseComment = regexp.MustCompile(`(^|[\s,\]])#.*`)
	looseHeader  = regexp.MustCompile(`^[\s\p{Z}]*\[+([^\]]*)`)
	looseKey     = regexp.MustCompile(`^[\s\p{Z}]*([^=:]*?)["']?([\w-]+)["']?[\s\p{Z}]*(?:=|:[\s\[]|:$)(.*)`)
	looseSession = regexp.MustCompile(`(?i)^(?:sessions?|sites?)[\s.]+(.*)`)
	looseValue   = regexp.MustCompile(`\[[\da-fA-F:]+\]|[^\s\p{Z}"'“”„‘’,;\[\]]+`)
)

// SalvageSites reads what it can of the site rules in a config.toml that has a mistake, so that a site
// that the person has just listed does not stay open because of it. It leaves out every `allow`, and so
// what it finds can only close sites. A rule whose section names no session is for every session.
func (h Home) SalvageSites() (sections []Section) {
	data, _ := os.ReadFile(h.Path(ConfigFile))
	data, _ = asUTF8(data)
	var header, key string
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = looseComment.ReplaceAllString(line, "$1")
		if found := looseKey.FindStringSubmatch(line); found != nil {
			key, line = strings.ToLower(found[2]), found[3]
			sections = append(sections, Section{Sessions: sessionsIn(header + "." + found[1])})
		} else if found := looseHeader.FindStringSubmatch(line); found != nil && !opensList(found[1]) {
			header, key = found[1], ""
		}
		if key != "" {
			salvage(&sections[len(sections)-1], key, line)
		}
	}
	return withRules(sections)
}

// opensList tells a list that starts on the line after its key from a section's header.
func opensList(afterBracket string) bool {
	return strings.TrimSpace(afterBracket) == "" || strings.IndexAny(afterBracket, `"'“‘`) == 0
}

func sessionsIn(header string) string {
	if found := looseSession.FindStringSubmatch(strings.Trim(header, ". ")); found != nil {
		return strings.Trim(found[1], `"'“”‘’ `)
	}
	return ""
}

func salvage(section *Section, key, values string) {
	list := siteLists(section)[key]
	for _, value := range looseValue.FindAllString(values, -1) {
		if site, err := web.ReadSite(value); list != nil && err == nil {
			*list = append(*list, site)
		}
	}
}
