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

// notices are what the model has yet to be told, oldest first.
type notices struct {
	lines   []string
	dropped int
}

func (n *notices) add(line string) {
	if line == "" || slices.Contains(n.lines, line) {
		return
	}
	if n.lines = append(n.lines, line); len(n.lines) > maxNotices {
		n.lines, n.dropped = n.lines[1:], n.dropped+1
	}
}

// take returns the text for a result, or "" if there is nothing to tell.
func (n *notices) take() string {
	lines := n.lines
	if n.dropped > 0 {
		lines = slices.Insert(lines, 0, fmt.Sprintf("%d earlier notices are left out: `tabwarden activity` lists them.", n.dropped))
	}
	if *n = (notices{}); len(lines) == 0 {
		return ""
	}
	return noticeHeading + "\n- " + strings.Join(lines, "\n- ")
}

// noticeOf words an event about a tab. It is "" for one that the chat brought about or knows of.
func noticeOf(event activity.Event, tab model.Tab) string {
	switch event.Kind {
	case "given":
		return "The person gave you " + describe(tab) + ". List your tabs to select it."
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
