package access

import (
	"regexp"
	"strings"

	"tabwarden/agent/model/web"
)

// partition finds the site above a frame in that frame's storage key, as in https://a.example/^0https://top.example.
var partition = regexp.MustCompile(`\^\d([a-z]+://[^^]*)`)

// Data decides whether the session may read or write what is stored under an origin, a storage key, a
// cache's id or a worker's scope. What a frame has stored inside a closed site's page is closed too.
func (s Sites) Data(key string) Decision {
	key, _, _ = strings.Cut(key, "|") // A cache's name follows.
	origin, _, _ := strings.Cut(key, "^")
	decision := s.Page(origin)
	if top := partition.FindStringSubmatch(key); top != nil && decision.Access == Open {
		return s.Partition(top[1])
	}
	return decision
}

// Partition decides on what is kept apart under a top-level site. That is a registered domain, and
// so stands for each of its subdomains.
func (s Sites) Partition(topLevelSite string) Decision {
	if site, ok := web.SiteOf(topLevelSite); ok && site != "" && site != web.Files {
		return s.Cookie("." + site)
	}
	return s.Page(topLevelSite)
}
