package gate0

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

const (
	// DefaultTimeout bounds a run whose request sets no timeout.
	DefaultTimeout = 5 * time.Second
	// DefaultMaxHold bounds the work of a request that sets no MaxHold.
	DefaultMaxHold = 10 * time.Minute
)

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

	Open       string        // an address to open in a new tab, which is then the tab to prove
	Background bool          // prove the tab wherever it is, and take no turn
	MaxWait    time.Duration // for a turn at the front and a pause in typing, on top of Timeout; 0 means within it
	Within     string        // the Held.Turn of the run whose work makes this one
	Work       Work          // runs after a pass, for as long as the gate holds
	MaxHold    time.Duration // bounds Work; 0 means DefaultMaxHold
	Terminal   bool          // the run has one, and so is the person's own
	Profile    string        // whose Chrome is proved; "" for the default one
	Mistake    error         // in the command line: the run only records it
	Camera     Camera        // if set, a run that fails keeps a picture of its tab
}

// OwnSession is the session that the run is for, or "" if it takes a tab of any.
func (r Request) OwnSession() string {
	if r.Session == "" && r.Open != "" {
		return model.DefaultSession
	}
	return r.Session
}

// pause is how long the person must have stopped typing before the run takes the keyboard.
func (r Request) pause() time.Duration {
	if r.Terminal {
		return TypingPause
	}
	return WritingPause
}

// maxHold is how long the run may go on after a pass.
func (r Request) maxHold() time.Duration {
	if r.Work == nil {
		return 0
	}
	return cmp.Or(r.MaxHold, DefaultMaxHold)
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
		if err := model.CheckName(r.Session); err != nil {
			return target{}, err
		}
	}
	if r.URL != "" && !isAddress(r.URL) {
		return target{}, fmt.Errorf("--url %q is not a whole address: start it with a scheme, such as https", safeAddress(r.URL))
	}
	if r.Open != "" {
		address, err := Openable(r.Open)
		if err != nil {
			return target{}, err
		}
		// A tab that has been sent elsewhere, such as to a login, is not the page that was asked for.
		r.URL = cmp.Or(r.URL, address)
	}
	if r.Groups == nil {
		r.Groups = proof.DefaultGroups
	}
	groups, err := proof.CompileGroups(r.Groups)
	return target{session: r.OwnSession(), groups: groups, title: r.Title, url: r.URL, tab: r.Tab}, err
}

func (t target) owns(tab model.Tab) bool {
	if t.session != "" {
		return tab.Session() == t.session
	}
	return t.groups.MatchString(tab.Group.LongTitle())
}

func (t target) matches(tab model.Tab) bool {
	return strings.Contains(tab.Title, t.title) &&
		(t.url == "" || addressMatches(t.url, tab.URL)) &&
		(t.tab == 0 || t.tab == tab.ID)
}

// fits says whether a tab is both owned and the one named.
func (t target) fits(tab model.Tab) bool { return t.owns(tab) && t.matches(tab) }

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
		return fmt.Sprintf("the yellow group %q", model.Title(t.session))
	}
	return "a Claude group"
}
