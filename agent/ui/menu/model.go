package menu

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/plain"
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
	nested   bool // it is the submenu of the block before it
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
	action  api.Request
	checked bool
}

// The menu carries out these two verbs itself.
type (
	copySetup struct{ api.Returns[api.Nothing] }
	openLogs  struct{ api.Returns[api.Nothing] }
)

func menuFor(status model.Status, now time.Time) menu {
	icon, headline := overview(status)
	return menu{
		icon:    icon,
		title:   title(status),
		tooltip: "tabwarden: " + headline + " · " + tabsLine(status),
		blocks:  fit(func(l layout) []block { return blocksFor(status, l, headline, now) }),
	}
}

func blocksFor(status model.Status, l layout, headline string, now time.Time) []block {
	width, narrow := distinctWidth(status, nameWidth), distinctWidth(status, titleWidth)
	grantEntry := func(yes model.Grant) entry { return grantEntry(yes, narrow) }
	askEntry := func(ask model.Ask) entry { return askEntry(ask, l.lines, width) }
	problemEntry := func(problem health.Problem) entry { return problemEntry(problem, l.lines) }
	sessionEntry := func(session model.Session) entry { return sessionEntry(session, status.Paused, width) }
	listed := mostActive(status.Sessions, l.sessions+maxMoreSessions)
	shown, folded := cut(listed, l.sessions)
	asks, moreAsks := cut(status.Asks, l.asks)
	problems, moreProblems := cut(status.Problems, l.problems)
	grants, moreGrants := cut(status.Grants, maxSites)
	keptOff, moreKeptOff := cut(status.KeptOff, maxSites)
	var separator block

	return []block{
		fixed(row{label: headline}),
		list(block{room: maxAsks, height: textLines + 2}, asks, askEntry),
		fixed(more(len(moreAsks), "status")),
		list(block{room: maxProblems, height: 2 * textLines}, problems, problemEntry),
		fixed(
			more(len(moreProblems), "doctor"),
			when(status.Chrome.Is(model.ChromeSigningIn), button("Finish signing in", api.SignIn{})),
		),
		separator,
		fixed(
			row{label: chromeLine(status.Chrome, now)},
			row{label: "Extension: " + words(status.Extension.State)},
			button("Open my everyday Chrome", api.OpenEveryday{}),
		),
		opener(profilesRow(status)),
		list(block{room: maxProfiles, height: 1, nested: true}, status.Profiles[:min(len(status.Profiles), maxProfiles)], profileEntry),
		separator,
		fixed(button(tabsLine(status)+" · Open the dashboard", api.OpenDashboard{})),
		list(block{room: maxSessions, height: 6, submenu: true}, shown, sessionEntry),
		opener(when(len(folded) > 0, row{label: foldedLine(len(shown), len(status.Sessions))})),
		list(block{room: maxMoreSessions, height: 6, submenu: true, nested: true}, folded, sessionEntry),
		nested(fixed(more(len(status.Sessions)-len(listed), "status"))),
		fixed(
			when(!status.Paused, button("Pause all", api.Pause{})),
			when(anyPaused(status), button("Resume all", api.Resume{})),
		),
		opener(sitesRow(status)),
		list(block{room: maxSites, height: 1, nested: true}, grants, grantEntry),
		list(block{room: maxSites, height: 1, nested: true}, keptOff, keptOffEntry),
		nested(fixed(more(len(moreGrants)+len(moreKeptOff), "sites"))),
		checkbox("Sessions in their own window", api.OwnWindow{On: !status.OwnWindow}, status.OwnWindow),
		separator,
		fixed(
			row{label: verdictLine(status, now)},
			row{label: fmt.Sprintf("Today: %d passed · %d failed", status.Gate0.Passes, status.Gate0.Failures)},
			button("Run Gate 0 now", api.RunGate0{}),
		),
		separator,
		fixed(button("Repair all", api.Repair{}), button("Restart Chrome", api.RestartChrome{})),
		checkbox("Keep Chrome running", api.KeepRunning{On: !status.Chrome.KeepRunning}, status.Chrome.KeepRunning),
		fixed(button("Copy MCP setup", copySetup{}), button("Open logs", openLogs{})),
		separator,
		fixed(button("Quit (Chrome keeps running)", api.Quit{})),
	}
}

func overview(status model.Status) (icon *assets.TrayIcon, headline string) {
	var needs []string
	if len(status.Asks) > 0 {
		needs = append(needs, count(len(status.Asks), "request", "requests")+" for you")
	}
	if len(status.Problems) > 0 {
		needs = append(needs, count(len(status.Problems), "problem", "problems"))
	}
	for _, incident := range status.Gate0.Incidents {
		needs = append(needs, strings.TrimPrefix(incident.Session+": "+words(incident.Kind), ": "))
	}
	if last := status.Gate0.Last; status.Gate0.Failing && (last == nil || !last.JobFailed) {
		needs = append(needs, fmt.Sprintf("Gate 0 has failed %d times in a row", status.Gate0.Streak))
	}
	switch {
	case len(needs) > 0:
		return assets.Attention, plain.Line(strings.Join(needs, " · "), lineWidth+10)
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

func anyPaused(status model.Status) bool {
	return status.Paused || slices.ContainsFunc(status.Sessions, func(s model.Session) bool { return s.Paused })
}

func askEntry(ask model.Ask, lines, width int) entry {
	if ask.Write != nil {
		return writeAskEntry(ask, lines, width)
	}
	if ask.Site != "" {
		return siteAskEntry(ask, lines, width)
	}
	show := api.Show{Session: ask.Session, Ask: ask.ID}
	done := api.Done{Ask: ask.ID}
	rows := paragraph("", shortName(ask.Session, width)+" asks: "+ask.Message, lines, show)
	return entry{strconv.Itoa(ask.ID), append(rows, row{label: indent + "Mark as done", action: done})}
}

func problemEntry(problem health.Problem, lines int) entry {
	remedy := paragraph(indent, problem.Fix, lines, nil)
	if problem.Repair != "" {
		remedy = paragraph(indent, problem.Repair, lines, api.Repair{Problem: problem.Code, Profile: problem.Profile})
	}
	return entry{problem.Code + problem.Profile, append(paragraph("", problem.Message, lines, nil), remedy...)}
}

func sessionEntry(session model.Session, allPaused bool, width int) entry {
	offer := func(label string, action api.Request, possible bool) row {
		if !possible {
			return row{label: label}
		}
		return row{label: label, action: action}
	}
	paused, hasTabs := session.Paused || allPaused, session.Tabs > 0
	return entry{session.Name, []row{
		{label: sessionLine(session, paused, width)},
		offer("Show", api.Show{Session: session.Name}, hasTabs),
		// Two rows rather than one that flips, so that a late click cannot do the opposite.
		when(!paused, offer("Pause", api.Pause{Session: session.Name}, true)),
		when(paused, offer("Resume", api.Resume{Session: session.Name}, !allPaused)),
		offer("Take back its tabs", api.Release{Session: session.Name}, hasTabs),
		offer("Close its tabs", api.Close{Session: session.Name}, hasTabs),
	}}
}

// mostActive leaves out sessions until the rest fit: first those that are gone, then those that are only paused.
func mostActive(sessions []model.Session, room int) []model.Session {
	kept := slices.Clone(sessions)
	for _, paused := range []bool{false, true} {
		for i := len(kept) - 1; i >= 0 && len(kept) > room; i-- {
			if !connected(kept[i]) && kept[i].Paused == paused {
				kept = slices.Delete(kept, i, i+1)
			}
		}
	}
	return kept[:min(len(kept), room)]
}

func cut[T any](things []T, n int) (first, rest []T) {
	n = min(n, len(things))
	return things[:n], things[n:]
}

func list[T any](shape block, things []T, entryFor func(T) entry) block {
	for _, thing := range things {
		shape.entries = append(shape.entries, entryFor(thing))
	}
	return shape
}

func fixed(rows ...row) block {
	return block{room: 1, height: len(rows), entries: []entry{{rows: rows}}}
}

// opener is a row that opens the nested blocks after it.
func opener(r row) block {
	b := fixed(r)
	b.submenu = true
	return b
}

func nested(b block) block {
	b.nested = true
	return b
}

func checkbox(label string, action api.Request, on bool) block {
	box := fixed(row{label: label, action: action, checked: on})
	box.checkbox = true
	return box
}

func button(label string, action api.Request) row {
	return row{label: label, action: action}
}

func paragraph(prefix, text string, lines int, action api.Request) (rows []row) {
	for _, line := range wrap(text, lineWidth, lines) {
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
