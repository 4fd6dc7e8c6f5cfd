// Package tidy picks out the tabs that sessions have left behind. It does no I/O.
package tidy

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"tabwarden/agent/model"
)

// linger is how long a tab is remembered at an address that it has left. A Chrome that restarts
// brings its tabs back one by one, and as they were a few seconds before its end.
const linger = 30 * time.Second

// Ledger is sessions.json: which tabs each session opened itself, and when it last used each.
// It decides nothing about ownership, and losing it only puts tidying off.
type Ledger struct {
	Version  int              `json:"version"`
	Run      string           `json:"run,omitempty"` // of Chrome, in which the tabs had these ids
	Sessions map[string]Entry `json:"sessions"`
}

// Entry is one session's part of the ledger.
type Entry struct {
	Seen time.Time `json:"seen"` // when the session was last at work
	// Opened has the Address of each tab that the session opened itself. Earlier releases keep no
	// more than this and Seen.
	Opened []string `json:"opened"`
	Tabs   []Use    `json:"tabs,omitempty"`

	busy bool
}

// Use is what is known of one of a session's tabs.
type Use struct {
	ID int `json:"id"`
	// Address is a hash. After Chrome has restarted, nothing else tells the tabs that the session
	// opened from those that the person handed over.
	Address string    `json:"address"`
	Opened  bool      `json:"opened"`
	Visited bool      `json:"visited,omitempty"` // by the person
	Used    time.Time `json:"used"`
	// InUse is set from a use until the session is next free. A later visit that leaves the tab alone
	// does not count, or a job that runs often would keep every tab that it ever opened.
	InUse bool      `json:"in_use,omitempty"`
	Gone  time.Time `json:"gone,omitzero"` // when it was first missed at this address
}

func fingerprint(tab model.Tab) string {
	sum := sha256.Sum256([]byte(tab.Heading()))
	return hex.EncodeToString(sum[:8])
}

func (e Entry) uses() []Use {
	uses := slices.Clone(e.Tabs)
	if len(uses) == 0 {
		for _, address := range e.Opened {
			uses = append(uses, Use{Address: address, Opened: true, Used: e.Seen})
		}
	}
	return uses
}

// recall says what the entry knows of each of the session's tabs. Used is zero for a new one.
func (e Entry) recall(tabs []model.Tab) []Use {
	byID, byAddress, present := map[int]Use{}, map[string][]Use{}, map[string]int{}
	for _, use := range e.uses() {
		byAddress[use.Address] = append(byAddress[use.Address], use)
		if use.Gone.IsZero() {
			byID[use.ID] = use
		}
	}
	uses := make([]Use, len(tabs))
	for i, tab := range tabs {
		uses[i] = byID[tab.ID]
		uses[i].ID, uses[i].Address, uses[i].Opened = tab.ID, fingerprint(tab), tab.Origin == model.Opened
		present[uses[i].Address]++
	}
	for i, tab := range tabs {
		use, alike := &uses[i], byAddress[uses[i].Address]
		if tab.Origin != "" {
			continue
		}
		// More tabs at an address than the session opened there means that one is the person's.
		use.Opened = present[use.Address] <= len(alike) && !slices.ContainsFunc(alike, func(other Use) bool { return !other.Opened })
		if use.Used.IsZero() && len(alike) > 0 {
			latest := slices.MaxFunc(alike, func(a, b Use) int { return a.Used.Compare(b.Used) })
			use.Used, use.InUse = latest.Used, latest.InUse
			use.Visited = slices.ContainsFunc(alike, func(other Use) bool { return other.Visited })
		}
	}
	return uses
}

// Using returns the ledger with these tabs worked in at these times, and those visited by the person.
func (l Ledger) Using(used, visited map[int]time.Time) Ledger {
	return l.withUses(func(use *Use) {
		if when, ok := used[use.ID]; ok {
			use.Used, use.InUse = later(use.Used, when), true
		}
		if _, ok := visited[use.ID]; ok {
			use.Visited = true
		}
	})
}

// InRun returns the ledger for a run of Chrome. Another run's ids are dropped, since after a crash
// Chrome gives the same ones to other tabs.
func (l Ledger) InRun(run string) Ledger {
	if l.Run != run && l.Run != "" {
		l = l.withUses(func(use *Use) { use.ID = 0 })
	}
	l.Run = run
	return l
}

func (l Ledger) withUses(change func(*Use)) Ledger {
	l.Sessions = maps.Clone(l.Sessions)
	for session, entry := range l.Sessions {
		entry.Tabs = slices.Clone(entry.Tabs)
		for i := range entry.Tabs {
			change(&entry.Tabs[i])
		}
		l.Sessions[session] = entry
	}
	return l
}

// Updated returns the ledger with the strip as it is now. A session was last at work now if it is
// busy, and else when it was touched. A tab is used by being new, shown or worked in.
func (l Ledger) Updated(strip model.Strip, touched map[string]time.Time, busy func(session string) bool, now time.Time) Ledger {
	next := Ledger{Version: 1, Run: l.Run, Sessions: map[string]Entry{}}
	sessions := slices.AppendSeq(strip.Sessions(), maps.Keys(l.Sessions))
	slices.Sort(sessions)
	for _, session := range slices.Compact(sessions) {
		old, tabs := l.Sessions[session], strip.Of(session)
		entry := Entry{Seen: later(old.Seen, touched[session]), busy: busy(session)}
		if entry.busy {
			entry.Seen = now
		}
		for i, use := range old.recall(tabs) {
			if use.Used.IsZero() || tabs[i].Active {
				use.Used, use.InUse = now, true
			} else if use.InUse {
				use.Used = later(use.Used, entry.Seen)
			}
			use.InUse = use.InUse && entry.busy
			entry.Tabs, entry.Seen = append(entry.Tabs, use), later(entry.Seen, use.Used)
			if use.Opened {
				entry.Opened = append(entry.Opened, use.Address)
			}
		}
		entry.Tabs = append(entry.Tabs, missed(old.uses(), entry.Tabs, strip, now)...)
		if len(entry.Tabs) > 0 {
			next.Sessions[session] = entry
		}
	}
	return next
}

// missed lists the old uses that a restart of Chrome may yet bring back.
func missed(old, current []Use, strip model.Strip, now time.Time) (lingering []Use) {
	for _, use := range old {
		at := slices.IndexFunc(current, func(c Use) bool { return c.ID == use.ID })
		if _, open := strip.Tab(use.ID); open && (at < 0 || current[at].Address == use.Address) {
			continue // It has changed hands, or has not changed at all.
		}
		if use.Gone.IsZero() {
			use.Gone = now
		}
		if now.Sub(use.Gone) < linger {
			lingering = append(lingering, use)
		}
	}
	return lingering
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Leftovers lists the tabs that sessions opened and have not used since the cutoff. It spares a
// tab that its window is showing, and all those of a session that is busy. Those that the person has
// been in may hold their work, and are listed apart.
func (l Ledger) Leftovers(strip model.Strip, cutoff time.Time) (leftovers, visited []model.Tab) {
	for _, session := range strip.Sessions() {
		entry, tabs := l.Sessions[session], strip.Of(session)
		for i, use := range entry.recall(tabs) {
			switch {
			case !use.Opened || use.Used.IsZero() || !use.Used.Before(cutoff) || entry.busy || tabs[i].Active:
			case use.Visited:
				visited = append(visited, tabs[i])
			default:
				leftovers = append(leftovers, tabs[i])
			}
		}
	}
	return leftovers, visited
}
