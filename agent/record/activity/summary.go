package activity

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// namedSites is how many sites a summary names.
const namedSites = 4

// Summary says on one line what an event was about, to follow its kind. It is untrusted text.
func (e Event) Summary() string {
	parts := []string{e.Method, e.URL, e.Site, e.Why, e.Path}
	switch {
	case e.Kind == "cookies" && e.Site != "":
		parts = []string{e.Why + ":", someSites(e.Site)}
	case e.Kind == "uploaded" && e.URL != "":
		parts = []string{e.Path, "to", e.URL}
	}
	if e.Private {
		parts = append(parts, "(private)")
	}
	if e.Count > 1 {
		parts = append(parts, fmt.Sprintf("(%d times since %s)", e.Count, e.since()))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// since is when a run of repeats began, with the date if it ended on another.
func (e Event) since() string {
	if first := e.First.Local(); first.Format(time.DateOnly) != e.Time.Local().Format(time.DateOnly) {
		return first.Format(time.DateTime)
	}
	return e.First.Local().Format(time.TimeOnly)
}

func someSites(list string) string {
	sites := strings.Split(list, siteSeparator)
	if len(sites) <= namedSites+1 {
		return list
	}
	return fmt.Sprintf("%s and %d more", strings.Join(sites[:namedSites], siteSeparator), len(sites)-namedSites)
}
