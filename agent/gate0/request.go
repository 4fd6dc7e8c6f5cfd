package gate0

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"tabwarden/agent/owner"
)

// DefaultTimeout bounds a run whose request sets no timeout.
const DefaultTimeout = 5 * time.Second

// Request says what a run must prove. If Title, URL or Tab is set, the front tab must match each
// one that is, and a run that finds another tab in front searches for one that does.
type Request struct {
	Session   string        // only this session's group counts, whatever Groups says
	Title     string        // a part of the tab's title
	URL       string        // the tab's address; parts left off its end are free
	Tab       int           // the tab's id
	Phase     string        // a label for the record
	NoRecover bool          // change nothing on screen
	Timeout   time.Duration // 0 means DefaultTimeout
	Groups    []string      // patterns of the group titles that count; nil means DefaultGroups
}

// A target is a valid request's description of the tab that should be in front.
type target struct {
	session    string
	groups     *regexp.Regexp
	title, url string
	tab        int
}

func (r Request) target() (target, error) {
	if r.Session != "" {
		if err := owner.CheckName(r.Session); err != nil {
			return target{}, err
		}
	}
	if r.URL != "" && !isAddress(r.URL) {
		return target{}, fmt.Errorf("--url %q has no scheme: start it with one, such as https", safeAddress(r.URL))
	}
	if r.Groups == nil {
		r.Groups = DefaultGroups
	}
	groups, err := compileGroups(r.Groups)
	return target{session: r.Session, groups: groups, title: r.Title, url: r.URL, tab: r.Tab}, err
}

func (t target) owns(tab owner.Tab) bool {
	if t.session != "" {
		return tab.Session() == t.session
	}
	return t.groups.MatchString(tab.Group.LongTitle())
}

func (t target) matches(tab owner.Tab) bool {
	return strings.Contains(tab.Title, t.title) &&
		(t.url == "" || addressMatches(t.url, tab.URL)) &&
		(t.tab == 0 || t.tab == tab.ID)
}

func (t target) namesTab() bool { return t.title != "" || t.url != "" || t.tab != 0 }

// name words what a tab must have to match, such as `"Inbox" in its title and id 7`.
func (t target) name() string {
	var parts []string
	if t.title != "" {
		parts = append(parts, fmt.Sprintf("%q in its title", safeTitle(t.title)))
	}
	if t.url != "" {
		parts = append(parts, fmt.Sprintf("the address %q", safeAddress(t.url)))
	}
	if t.tab != 0 {
		parts = append(parts, fmt.Sprintf("id %d", t.tab))
	}
	return strings.Join(parts, " and ")
}

// group words where a tab must be to count as owned.
func (t target) group() string {
	if t.session != "" {
		return fmt.Sprintf("the yellow group %q", owner.Title(t.session))
	}
	return "a Claude group"
}
