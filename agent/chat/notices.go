package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/record/activity"
)

const (
	noticeHeading = "### tabwarden"
	maxNotices    = 20 // in one result
)

// notices are what a caller has yet to be told, oldest first.
type notices struct {
	all     []notice
	dropped int
}

type notice struct {
	about tab
	text  string
}

func (n *notices) add(text string) { n.addAbout(tab{}, text) }

func (n *notices) addAbout(about tab, text string) {
	if text == "" || slices.Contains(n.all, notice{about, text}) {
		return
	}
	n.all = append(n.all, notice{about, text})
	if len(n.all) > maxNotices {
		n.all, n.dropped = n.all[1:], n.dropped+1
	}
}

func (n *notices) moveTo(other *notices, wanted func(about tab) bool) {
	n.all = slices.DeleteFunc(n.all, func(each notice) bool {
		if !wanted(each.about) {
			return false
		}
		other.add(each.text)
		other.dropped, n.dropped = other.dropped+n.dropped, 0
		return true
	})
}

// take returns the text for a result, or "" if there is nothing to tell.
func (n *notices) take() string {
	if len(n.all) == 0 {
		return ""
	}
	lines := []string{noticeHeading}
	if n.dropped > 0 {
		lines = append(lines, fmt.Sprintf("%d earlier notices are left out: `tabwarden activity` lists them.", n.dropped))
	}
	for _, each := range n.all {
		lines = append(lines, each.text)
	}
	*n = notices{}
	return strings.Join(lines, "\n- ")
}

// whereabouts names the tab that a result came from, the caller's current tab, and those of a numbered list.
func whereabouts(from, current tab, listed []tab) string {
	var parts, ids []string
	if from != (tab{}) {
		parts = append(parts, fmt.Sprintf("This result is from tab %s.", from))
	} else if current != (tab{}) {
		parts = append(parts, fmt.Sprintf("Your current tab is %s.", current))
	}
	for index, t := range listed {
		ids = append(ids, fmt.Sprintf("%d is tab %s", index, t))
	}
	if len(ids) > 0 {
		parts = append(parts, "In the list, "+strings.Join(ids, ", ")+".")
	}
	if len(parts) == 0 {
		return ""
	}
	return "### Tab\n" + strings.Join(parts, " ")
}

// listOf lists a session's tabs, to follow a sentence.
func listOf(open []model.Tab) string {
	if len(open) == 0 {
		return ""
	}
	lines := []string{" The session has these:"}
	for _, t := range open {
		lines = append(lines, fmt.Sprintf("tab %d: %s, titled %s", t.ID, quote(plain.Address(t.URL), 200), quote(plain.Title(t.Title), 100)))
	}
	return strings.Join(lines, "\n- ")
}

// noticeOf words an event about a tab. It is "" for one that the chat brought about or knows of.
func noticeOf(event activity.Event, tab model.Tab) string {
	switch event.Kind {
	case "given":
		return "The person gave you " + describe(tab) + fmt.Sprintf(". It is tab %d.", event.Tab)
	case "lost":
		return "The person took back " + describe(tab) + "."
	case "downloaded":
		return "A download finished. The file is " + quote(event.Path, 4096) + "."
	case "wanted":
		return "A page wanted " + plain.Line(event.Why, 300) + ", which needs the person. It is in " + describe(tab) + ". If that matters, use ask_person."
	}
	return ""
}

func describe(tab model.Tab) string {
	if tab.URL == "" {
		return "a tab"
	}
	at := "the tab at " + quote(plain.Address(tab.URL), 200)
	if tab.Title == "" {
		return at
	}
	return at + ", whose page calls itself " + quote(plain.Title(tab.Title), 100)
}

// quote keeps a page's words on one line, and inside their quotation marks.
func quote(text string, limit int) string { return fmt.Sprintf("%q", plain.Line(text, limit)) }

// obstacle gives the cause and the fix of whatever keeps the chat from Chrome, or "".
func obstacle(link error, status model.Status) string {
	switch {
	case errors.Is(link, api.ErrUnreachable):
		return "tabwarden's agent is not running, so Chrome is out of reach. The fix, for the person: " + health.AgentDown.Fix
	case link != nil || status.Ready:
		return ""
	case len(status.Problems) > 0:
		return "Chrome is out of reach. " + plain.Line(status.Problems[0].Message, 500) + " The fix, for the person: " + status.Problems[0].Fix
	case status.Chrome.Is(model.ChromeStopped):
		return "Chrome is stopped. The fix, for the person: Run `tabwarden chrome keep on`."
	case status.Chrome.Is(model.ChromeSigningIn):
		return "The person is signing in to Chrome, which is closed to agents until they finish. Try again later."
	}
	return "Chrome is not ready yet. Try again in a few seconds."
}
