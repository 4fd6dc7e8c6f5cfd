// Package journal makes the latest changes of owner outlast a crash of Chrome.
//
// Chrome saves a tab group at once, and its windows 2.5 s later. After a crash in between it makes
// the old windows fit the new groups, by sending each tab of a group to the address that is now in its
// place. That loses a tab that was taken back, doubles one that was given, and can lose their mates in
// the group. The strip stays the only record of ownership, and the journal only mends that.
package journal

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

const (
	keepFor      = 10 * time.Second // well past Chrome's own saving, on a busy machine too
	maxAddresses = 8
)

// change is a tab that has lately changed hands.
type change struct {
	Tab       int      `json:"tab"`
	Owner     string   `json:"owner"`     // "" for the person
	Former    []string `json:"former"`    // owners
	Addresses []string `json:"addresses"` // that Chrome may have saved for it, the present one first

	at time.Time
}

// place is a tab as it can be known after a restart, when every id is new.
type place struct {
	Address string `json:"address"`
	Owner   string `json:"owner"`
}

// page is the file's contents.
type page struct {
	Version    int      `json:"version"`
	Profile    string   `json:"profile"`
	Run        string   `json:"run"` // of that profile, in which the tabs had these ids
	Changes    []change `json:"changes"`
	Mates      []place  `json:"mates"` // the other tabs of those sessions
	Lookalikes []place  `json:"twins"` // any other tabs at those addresses

	inherited bool // from an earlier agent, so that the mates may be long out of date
}

// Journal is the changes of the last few seconds. Its file exists only while there are any.
type Journal struct {
	path string

	mu    sync.Mutex
	page  page
	saved bool // the file may exist
}

// Open reads what an earlier agent has left. Of that, only take-backs count: nobody knows what has
// happened since, and a tab is never given away on a guess.
func Open(path string) *Journal {
	j := &Journal{path: path, saved: true}
	if err := config.ReadJSON(path, &j.page); err != nil {
		slog.Warn("the journal of changes of owner is lost", "error", err)
		j.page = page{}
	}
	j.page.Changes = slices.DeleteFunc(j.page.Changes, func(c change) bool { return c.Owner != "" || len(c.Addresses) == 0 })
	j.page.inherited = true
	for i := range j.page.Changes {
		j.page.Changes[i].at = time.Now()
	}
	return j
}

// Pending says whether there are changes. Only a reading of the strip ends them, since only that
// shows that Chrome has been running, so keep reading it meanwhile.
func (j *Journal) Pending() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.page.Changes) > 0
}

// Note takes a reading of the strip, with the one before it.
func (j *Journal) Note(before, after model.Strip) {
	j.mu.Lock()
	defer j.mu.Unlock()
	was := make(map[int]model.Tab, len(before.Tabs))
	for _, tab := range before.Tabs {
		was[tab.ID] = tab
	}
	var (
		changes []change
		others  []model.Tab
	)
	for _, tab := range after.Tabs {
		c := change{Tab: tab.ID}
		if known := slices.IndexFunc(j.page.Changes, func(c change) bool { return c.Tab == tab.ID }); known >= 0 {
			c = j.page.Changes[known]
		}
		if old, seen := was[tab.ID]; seen && changedHands(old, tab) {
			c.at, c.Former, c.Addresses = time.Now(), first(old.Session(), c.Former), first(old.URL, c.Addresses)
		}
		if time.Since(c.at) >= keepFor {
			others = append(others, tab)
			continue
		}
		c.Owner, c.Addresses = tab.Session(), first(tab.Heading(), c.Addresses)
		c.Addresses = c.Addresses[:min(len(c.Addresses), maxAddresses)]
		changes = append(changes, c)
	}
	j.page.Changes, j.page.Mates, j.page.Lookalikes, j.page.inherited = changes, nil, nil, false
	for _, tab := range others {
		switch at := (place{tab.Heading(), tab.Session()}); {
		case j.page.covers(at.Owner):
			j.page.Mates = append(j.page.Mates, at)
		case slices.ContainsFunc(changes, func(c change) bool { return slices.Contains(c.Addresses, at.Address) }):
			j.page.Lookalikes = append(j.page.Lookalikes, at)
		}
	}
	j.save()
}

// changedHands leaves out a session's new tab, which is nobody's for an instant.
func changedHands(old, now model.Tab) bool {
	return old.Session() != now.Session() && (old.Session() != "" || now.Origin != model.Opened)
}

// first returns a list that starts with item, and has it only there.
func first(item string, list []string) []string {
	return append([]string{item}, slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == item })...)
}

// Clear forgets everything, as when Chrome has quit in good order and so has saved it all.
func (j *Journal) Clear() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.page.Changes, j.page.Mates, j.page.Lookalikes = nil, nil, nil
	j.save()
}

// save may fail, as on a full disk. The journal then holds for as long as the agent runs.
func (j *Journal) save() {
	var err error
	if len(j.page.Changes) > 0 {
		j.page.Version, j.saved = 1, true
		err = config.WriteJSON(j.path, j.page)
	} else if j.saved {
		j.saved = false
		err = os.Remove(j.path)
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	if err != nil {
		slog.Warn("cannot save the journal of changes of owner", "error", err)
	}
}
