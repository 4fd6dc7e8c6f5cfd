// Package tidy picks out the tabs that sessions have left behind. It does no I/O.
package tidy

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"tabwarden/agent/owner"
)

// Ledger is sessions.json: when each session was last at work, and what it had opened by then.
// It decides nothing about ownership, and losing it only puts tidying off.
type Ledger struct {
	Version  int              `json:"version"`
	Sessions map[string]Entry `json:"sessions"`
}

// Entry is one session's part of the ledger.
type Entry struct {
	Seen time.Time `json:"seen"`
	// Opened has a hash of the address of each tab that the session opened itself. After Chrome has
	// restarted, nothing else tells those from the tabs that the person handed over.
	Opened []string `json:"opened"`
}

func fingerprint(tab owner.Tab) string {
	sum := sha256.Sum256([]byte(tab.URL))
	return hex.EncodeToString(sum[:8])
}

// opened lists the tabs that are known to be the session's own making.
func (e Entry) opened(tabs []owner.Tab) []owner.Tab {
	count := func(hashes []string, hash string) int {
		return len(slices.DeleteFunc(slices.Clone(hashes), func(other string) bool { return other != hash }))
	}
	var present []string
	for _, tab := range tabs {
		present = append(present, fingerprint(tab))
	}
	return slices.DeleteFunc(slices.Clone(tabs), func(tab owner.Tab) bool {
		if tab.Origin != "" {
			return tab.Origin != owner.Opened
		}
		// More tabs at an address than the session opened there means that one is the person's.
		return count(present, fingerprint(tab)) > count(e.Opened, fingerprint(tab))
	})
}

// Updated returns the ledger with the strip as it is now. A session was last at work now if it is
// busy; else when it was touched; else now if it has new tabs, which a page may have opened.
func (l Ledger) Updated(strip owner.Strip, touched map[string]time.Time, busy func(session string) bool, now time.Time) Ledger {
	next := Ledger{Version: 1, Sessions: map[string]Entry{}}
	for _, session := range strip.Sessions() {
		old, known := l.Sessions[session]
		entry := Entry{Seen: old.Seen}
		for _, tab := range old.opened(strip.Of(session)) {
			entry.Opened = append(entry.Opened, fingerprint(tab))
		}
		grew := slices.ContainsFunc(entry.Opened, func(hash string) bool { return !slices.Contains(old.Opened, hash) })
		switch when, wasTouched := touched[session]; {
		case busy(session) || !wasTouched && (!known || grew):
			entry.Seen = now
		case wasTouched:
			entry.Seen = when
		}
		next.Sessions[session] = entry
	}
	return next
}

// Leftovers lists the tabs that sessions opened and have not been back for since the cutoff. It
// spares a tab that its window is showing.
func (l Ledger) Leftovers(strip owner.Strip, cutoff time.Time) (tabs []owner.Tab) {
	for _, session := range strip.Sessions() {
		if entry, known := l.Sessions[session]; known && entry.Seen.Before(cutoff) {
			tabs = append(tabs, entry.opened(strip.Of(session))...)
		}
	}
	return slices.DeleteFunc(tabs, func(tab owner.Tab) bool { return tab.Active })
}
