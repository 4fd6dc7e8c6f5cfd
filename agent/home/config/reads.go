package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"tabwarden/agent/model/web"
)

// splitPath parts a site as it was typed from its path, which has no slash at either end.
func splitPath(typed string) (site, path string) {
	typed = strings.TrimSpace(typed)
	if _, rest, found := strings.Cut(typed, "://"); found {
		typed = rest
	}
	if end := strings.IndexAny(typed, "?#"); end >= 0 {
		typed = typed[:end]
	}
	site, path, _ = strings.Cut(typed, "/")
	return site, strings.Trim(strings.TrimSuffix(path, "*"), "/")
}

// readPlace reads an entry of `reads` as a site, a slash and a path.
func readPlace(typed string) (string, error) {
	host, path := splitPath(typed)
	if host == "" || path == "" || strings.ContainsAny(path, "* ") {
		return "", errors.New(`needs a site and a path, such as "crm.example/search", which covers the paths below it`)
	}
	site, err := web.ReadSite("http://" + host)
	return site + "/" + (&url.URL{Path: path, RawPath: path}).EscapedPath(), err
}

// notes says of each site that was typed with a path that its rule is for the whole site.
func (t siteTables) notes() (notes []string) {
	for _, table := range append(slices.Collect(maps.Values(t.Session)), t.Sites) {
		for key := range siteLists(&Section{}) {
			entries, _ := texts(key, table[key]) // A list that is not there has none.
			for _, typed := range entries {
				site, err := web.ReadSite(typed)
				if _, path := splitPath(typed); err == nil && path != "" && site != web.Files {
					notes = append(notes, fmt.Sprintf("%s = %.80q is for the whole of %s: a rule cannot be for one path.", key, typed, site))
				}
			}
		}
	}
	slices.Sort(notes)
	return notes
}
