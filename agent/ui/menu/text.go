package menu

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
)

const (
	lineWidth  = 56
	nameWidth  = 28
	wholeName  = 64
	titleWidth = 16 // a crowded menu bar hides a wide item
	indent     = "    "
)

func chromeLine(chrome model.Chrome, now time.Time) string {
	switch {
	case chrome.Is(model.ChromeSigningIn):
		return "Chrome: open for signing in"
	case chrome.Is(model.ChromeRunning) && !chrome.Since.IsZero():
		return "Chrome: running for " + span(now.Sub(chrome.Since))
	default:
		return "Chrome: " + words(chrome.State)
	}
}

// title stands beside the icon. It names who asks, because a notification may never be shown.
func title(status model.Status) string {
	switch len(status.Asks) {
	case 0:
		return strconv.Itoa(status.Tabs.Owned + privateTabs(status))
	case 1:
		return shortName(status.Asks[0].Session, titleWidth) + " needs you"
	default:
		return fmt.Sprintf("%d requests for you", len(status.Asks))
	}
}

func tabsLine(status model.Status) string {
	return fmt.Sprintf("%s%s · %d yours", count(status.Tabs.Owned, "agent tab", "agent tabs"), andPrivate(privateTabs(status)), status.Tabs.Yours)
}

func privateTabs(status model.Status) (tabs int) {
	for _, session := range status.Sessions {
		tabs += session.Private
	}
	return tabs
}

func andPrivate(tabs int) string {
	if tabs == 0 {
		return ""
	}
	return fmt.Sprintf(" · %d private", tabs)
}

func foldedLine(shown, all int) string {
	if shown == 0 {
		return count(all, "session", "sessions")
	}
	return count(all-shown, "more session", "more sessions")
}

// shortName cuts from the middle, because names such as shop-2 and shop-3 differ at the end.
func shortName(name string, width int) string {
	runes := []rune(plain.Line(name, len(name)))
	if len(runes) <= width {
		return string(runes)
	}
	head := width / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-head-1):])
}

// distinctWidth is the room that sessions' names need for no two to look alike.
func distinctWidth(status model.Status, least int) int {
	names := map[string]bool{}
	for _, session := range status.Sessions {
		names[session.Name] = true
	}
	for _, ask := range status.Asks {
		names[ask.Session] = true
	}
	for _, yes := range status.Grants {
		names[yes.Session] = true
	}
	for width := least; ; width += 4 {
		short := map[string]bool{}
		for name := range names {
			short[shortName(name, width)] = true
		}
		if len(short) == len(names) || width >= wholeName {
			return width
		}
	}
}

func connected(session model.Session) bool { return session.Clients+session.Chats > 0 }

func sessionLine(session model.Session, paused bool, width int) string {
	line := shortName(session.Name, width) + " · " + count(session.Tabs, "tab", "tabs") + andPrivate(session.Private)
	if connected(session) {
		line += " · connected"
	} else {
		line += " · no client"
	}
	if paused {
		line += " · paused"
	}
	if session.Profile != "" {
		line += " · in " + session.Profile
	}
	return line
}

func verdictLine(status model.Status, now time.Time) string {
	last := status.Gate0.Last
	if last == nil {
		return "Gate 0: not run yet"
	}
	age := now.Sub(last.Time)
	switch {
	case !last.Pass:
		return fmt.Sprintf("Gate 0: failed %s ago (%s)", span(age), words(last.Reason))
	case last.JobFailed:
		return fmt.Sprintf("Gate 0: a job failed %s ago", span(age))
	// The age counts too, because the snapshot that said Current may itself be old.
	case last.Current && status.Ready && age.Abs() < time.Minute:
		return "Gate 0: passed just now"
	default:
		return fmt.Sprintf("Gate 0: out of date (last pass %s ago)", span(age))
	}
}

// words turns a code such as not_answering into words.
func words(code string) string {
	return plain.Line(strings.ReplaceAll(cmp.Or(code, "unknown"), "_", " "), nameWidth)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func span(d time.Duration) string {
	switch minutes, hours := int(d.Minutes()), int(d.Hours()); {
	case minutes < 1:
		return "under a minute"
	case hours < 1:
		return fmt.Sprintf("%d min", minutes)
	case hours < 24:
		return fmt.Sprintf("%d h %d min", hours, minutes%60)
	default:
		return fmt.Sprintf("%d d %d h", hours/24, hours%24)
	}
}

// wrap breaks untrusted text into at most limit lines, at spaces where it can. Menus do not wrap.
func wrap(text string, width, limit int) (lines []string) {
	rest := []rune(strings.Join(strings.Fields(plain.Line(text, 2*width*limit)), " "))
	for len(rest) > width && len(lines) < limit-1 {
		line := string(rest[:width+1])
		if space := strings.LastIndexByte(line, ' '); space > 0 {
			line = line[:space]
		} else {
			line = string(rest[:width])
		}
		lines = append(lines, line)
		rest = []rune(strings.TrimSpace(string(rest)[len(line):]))
	}
	if len(rest) > 0 {
		lines = append(lines, plain.Line(string(rest), width))
	}
	return lines
}
