package activity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"tabwarden/agent/model/web"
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
	case e.Kind == "downloaded" && e.Name != "":
		parts = []string{e.Name, phrase("from ", e.Site, ""), "to", e.Path}
	case e.Kind == "did":
		parts = []string{e.Action, phrase("“", e.Label, "”"), phrase("on ", e.URL, ""), e.Why}
	case e.Kind == "sent":
		parts = []string{phrase("“", e.Label, "”"), e.Method, e.URL, e.outcome()}
	}
	if e.Private {
		parts = append(parts, "(private)")
	}
	if e.Count > 1 {
		parts = append(parts, fmt.Sprintf("(%d times since %s)", e.Count, e.since()))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// phrase puts a text between two others, unless it is empty.
func phrase(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func (e Event) outcome() string {
	if e.Status == 0 {
		return phrase("(", e.Why, ")")
	}
	return strconv.Itoa(e.Status)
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

// Digest shortens a list of changes for reading. It joins each run of writes from one control that differ only
// in their addresses' numbers, and sums the telemetry up in a phrase, or "".
func Digest(events []Event) (lines []Event, telemetry string) {
	var (
		count int
		sites []string
		last  = map[string]int{} // each session's line
	)
	for _, e := range events {
		at, seen := last[e.Session]
		switch {
		case e.Telemetry:
			count += max(e.Count, 1)
			if site := web.WholeSiteOf(e.URL); site != "" && !slices.Contains(sites, site) {
				sites = append(sites, site)
			}
			continue
		case seen && e.Kind == "sent" && lines[at].shape() == e.shape():
			earlier := lines[at]
			if earlier.URL != e.URL {
				e.URL = e.shape().URL
			}
			e.Count, earlier.Count = max(e.Count, 1), max(earlier.Count, 1)
			e, lines[at] = e.after(earlier), Event{}
		}
		last[e.Session], lines = len(lines), append(lines, e)
	}
	if count > 0 {
		telemetry = fmt.Sprintf("beacons and telemetry (%d)%s", count, phrase(", to ", someSites(strings.Join(sites, siteSeparator)), ""))
	}
	return slices.DeleteFunc(lines, func(e Event) bool { return e.Kind == "" }), telemetry
}

// shape is a write's gist, with a star for each number in its path.
func (e Event) shape() Event {
	parts := strings.Split(e.URL, "/")
	for i, part := range parts {
		if part != "" && strings.Trim(part, "0123456789") == "" {
			parts[i] = "*"
		}
	}
	e.URL, e.Tab, e.Picture = strings.Join(parts, "/"), 0, 0
	return e.gist()
}
