package menu

// maxRows fit below the panel of an 800 px screen, at the 27 px that GTK gives a row. macOS gives less.
const maxRows = 28

// The most that the menu lists of each thing.
const (
	maxAsks         = 3
	maxProblems     = 3
	maxSessions     = 10
	maxMoreSessions = 15 // in a submenu
	maxSites        = 12 // yeses, and as many sites that agents are kept off, in a submenu
	textLines       = 3  // for an ask, a problem or its remedy
)

// A layout says how much of each list the menu itself shows.
type layout struct{ asks, problems, sessions, lines int }

var roomiest = layout{maxAsks, maxProblems, maxSessions, textLines}

// tighter gives up what is missed least. Sessions lose little: they move to a submenu.
func (l layout) tighter() (_ layout, possible bool) {
	switch {
	case l.sessions > 0:
		l.sessions--
	case l.problems > 1:
		l.problems--
	case l.asks > 1:
		l.asks--
	case l.lines > 1:
		l.lines--
	default:
		return l, false
	}
	return l, true
}

// fit returns the roomiest blocks that a small screen can show.
func fit(blocksFor func(layout) []block) (blocks []block) {
	for l, possible := roomiest, true; possible; l, possible = l.tighter() {
		if blocks = blocksFor(l); height(blocks) <= maxRows {
			break
		}
	}
	return blocks
}

// height counts the rows that show while no submenu is open.
func height(blocks []block) (rows int) {
	for _, b := range blocks {
		for _, e := range b.entries {
			for i, r := range e.rows {
				if r.label != "" && !b.nested && (i == 0 || !b.submenu) {
					rows++
				}
			}
		}
	}
	return rows
}
