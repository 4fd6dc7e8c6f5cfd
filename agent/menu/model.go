package menu

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"tabwarden/agent/control"
	"tabwarden/agent/health"
	"tabwarden/agent/plain"
	"tabwarden/assets"
)

// menu is all that the tray shows. Its blocks have the same shape for every status, because
// systray can neither insert an item nor safely remove one.
type menu struct {
	icon    *assets.TrayIcon
	title   string // beside the icon
	tooltip string
	blocks  []block
}

// A block is a stretch of the menu with room for some entries. With no room it is a separator.
type block struct {
	room     int
	height   int  // the most rows that an entry has
	submenu  bool // an entry's first row opens the others
	checkbox bool
	entries  []entry
}

// An entry is the rows about one thing, such as a session. Its key says which.
type entry struct {
	key  string
	rows []row
}

// A row with no label is hidden, and one with no action is greyed out.
type row struct {
	label   string
	action  control.Action
	checked bool
}

// The menu carries out these two verbs itself.
const (
	copySetup control.Verb = "copy-setup"
	openLogs  control.Verb = "open-logs"
)

const (
	maxAsks     = 3
	maxProblems = 3
	maxSessions = 10
	textLines   = 3 // for an ask, a problem or its remedy
)

func menuFor(status control.Status, now time.Time) menu {
	icon, headline := overview(status)
	tabs := fmt.Sprintf("%s · %d yours", count(status.Tabs.Owned, "agent tab", "agent tabs"), status.Tabs.Yours)
	sessionEntry := func(session control.Session) entry { return sessionEntry(session, status.Paused) }
	var separator block

	return menu{
		icon:    icon,
		title:   strconv.Itoa(status.Tabs.Owned),
		tooltip: "tabwarden: " + headline + " · " + tabs,
		blocks: []block{
			fixed(row{label: headline}),
			list(block{room: maxAsks, height: textLines + 1}, status.Asks, askEntry),
			fixed(more(len(status.Asks)-maxAsks, "status")),
			list(block{room: maxProblems, height: 2 * textLines}, status.Problems, problemEntry),
			fixed(
				more(len(status.Problems)-maxProblems, "doctor"),
				when(status.Chrome.Is(control.ChromeSigningIn), button("Finish signing in", control.SignIn)),
			),
			separator,
			fixed(
				row{label: chromeLine(status.Chrome, now)},
				row{label: "Extension: " + words(status.Extension.State)},
			),
			separator,
			fixed(row{label: tabs}),
			list(block{room: maxSessions, height: 6, submenu: true}, activeFirst(status.Sessions), sessionEntry),
			fixed(
				more(len(status.Sessions)-maxSessions, "status"),
				when(!status.Paused, button("Pause all", control.Pause)),
				when(anyPaused(status), button("Resume all", control.Resume)),
			),
			separator,
			fixed(
				row{label: verdictLine(status, now)},
				row{label: fmt.Sprintf("Today: %d passed · %d failed", status.Gate0.Passes, status.Gate0.Failures)},
				button("Run Gate 0 now", control.RunGate0),
			),
			separator,
			fixed(button("Repair all", control.Repair), button("Restart Chrome", control.RestartChrome)),
			checkbox("Keep Chrome running", control.KeepRunning, status.Chrome.KeepRunning),
			fixed(button("Copy MCP setup", copySetup), button("Open logs", openLogs)),
			separator,
			fixed(button("Quit (Chrome keeps running)", control.Quit)),
		},
	}
}

func overview(status control.Status) (icon *assets.TrayIcon, headline string) {
	asks := count(len(status.Asks), "request", "requests") + " for you"
	problems := count(len(status.Problems), "problem", "problems")
	switch {
	case len(status.Asks) > 0 && len(status.Problems) > 0:
		return assets.Attention, asks + " · " + problems
	case len(status.Asks) > 0:
		return assets.Attention, asks
	case len(status.Problems) > 0:
		return assets.Attention, problems
	case status.Paused:
		return assets.Paused, "All sessions are paused"
	case anyPaused(status):
		return assets.Paused, "Some sessions are paused"
	case !status.Ready:
		return assets.Fine, "Not ready"
	default:
		return assets.Fine, "Ready"
	}
}

func anyPaused(status control.Status) bool {
	return status.Paused || slices.ContainsFunc(status.Sessions, func(s control.Session) bool { return s.Paused })
}

func askEntry(ask control.Ask) entry {
	show := control.Action{Verb: control.Show, Session: ask.Session}
	done := control.Action{Verb: control.Done, Ask: ask.ID}
	rows := paragraph("", plain.Line(ask.Session, nameWidth)+" asks: "+ask.Message, show)
	return entry{strconv.Itoa(ask.ID), append(rows, row{label: indent + "Mark as done", action: done})}
}

func problemEntry(problem health.Problem) entry {
	remedy := paragraph(indent, problem.Fix, control.Action{})
	if problem.Repair != "" {
		remedy = paragraph(indent, problem.Repair, control.Action{Verb: control.Repair, Problem: problem.Code})
	}
	return entry{problem.Code, append(paragraph("", problem.Message, control.Action{}), remedy...)}
}

func sessionEntry(session control.Session, allPaused bool) entry {
	offer := func(label string, verb control.Verb, possible bool) row {
		if !possible {
			return row{label: label}
		}
		return row{label: label, action: control.Action{Verb: verb, Session: session.Name}}
	}
	paused, hasTabs := session.Paused || allPaused, session.Tabs > 0
	return entry{session.Name, []row{
		{label: sessionLine(session, paused)},
		offer("Show", control.Show, hasTabs),
		// Two rows rather than one that flips, so that a late click cannot do the opposite.
		when(!paused, offer("Pause", control.Pause, true)),
		when(paused, offer("Resume", control.Resume, !allPaused)),
		offer("Take back its tabs", control.Release, hasTabs),
		offer("Close its tabs", control.Close, hasTabs),
	}}
}

// activeFirst orders sessions by their claim to a place in a full menu.
func activeFirst(sessions []control.Session) []control.Session {
	rank := func(session control.Session) int {
		if session.Clients > 0 || session.Paused {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(sessions), func(a, b control.Session) int {
		return cmp.Compare(rank(a), rank(b))
	})
}

func list[T any](shape block, things []T, entryFor func(T) entry) block {
	for _, thing := range things[:min(len(things), shape.room)] {
		shape.entries = append(shape.entries, entryFor(thing))
	}
	return shape
}

func fixed(rows ...row) block {
	return block{room: 1, height: len(rows), entries: []entry{{rows: rows}}}
}

func checkbox(label string, verb control.Verb, on bool) block {
	box := fixed(row{label: label, action: control.Action{Verb: verb, On: !on}, checked: on})
	box.checkbox = true
	return box
}

func button(label string, verb control.Verb) row {
	return row{label: label, action: control.Action{Verb: verb}}
}

func paragraph(prefix, text string, action control.Action) (rows []row) {
	for _, line := range wrap(text, lineWidth, textLines) {
		rows = append(rows, row{label: prefix + line, action: action})
	}
	return rows
}

func more(left int, command string) row {
	return when(left > 0, row{label: fmt.Sprintf("and %d more: see `tabwarden %s`", left, command)})
}

func when(shown bool, r row) row {
	if !shown {
		return row{}
	}
	return r
}
