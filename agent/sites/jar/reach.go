package jar

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/model/web"
)

// maxRemembered is how many of the cookies that sessions have set are known to be theirs, at least.
const maxRemembered = 50_000

// Makers remembers which session set which cookie. A cookie whose value has changed since, as when
// the person has signed in, is no longer that session's.
type Makers struct {
	mu           sync.Mutex
	newer, older map[mark]bool
}

type mark [sha256.Size]byte

func markOf(session string, c Cookie) mark {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", session, c.Host(), c.Name, c.Value))
}

// Note remembers that a session has set a cookie.
func (m *Makers) Note(session string, c Cookie) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.newer == nil || len(m.newer) >= maxRemembered {
		m.newer, m.older = map[mark]bool{}, m.newer
	}
	m.newer[markOf(session, c)] = true
}

func (m *Makers) made(session string, c Cookie) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	mark := markOf(session, c)
	return m.newer[mark] || m.older[mark]
}

// Outcome is what writing a cookie comes to. The zero Outcome keeps the write from Chrome.
type Outcome int

// The outcomes.
const (
	OutOfReach Outcome = iota // it would delete a cookie that is not the session's to delete
	Deletes
	Misses // it would delete a cookie that is not there
	Sets
	Repeats // it sets the value that is there, which does not make the cookie the session's
)

// Reach is what a session may delete: the cookies of the sites that it has a tab on, and those that it set.
type Reach struct {
	Session string
	Pages   []string // the addresses of its tabs
	All     bool     // the setting `allow` lets it delete any
	Makers  *Makers
}

// Judge says what each write would do to a jar.
func (r Reach) Judge(writes, jar []Cookie, now time.Time) []Outcome {
	byName := map[string][]Cookie{}
	for _, old := range jar {
		byName[old.Name] = append(byName[old.Name], old)
	}
	outcomes := make([]Outcome, len(writes))
	for i, write := range writes {
		hit := slices.DeleteFunc(slices.Clone(byName[write.Name]), func(old Cookie) bool { return !write.replaces(old) })
		outcomes[i] = r.judge(write, hit, now)
	}
	return outcomes
}

func (r Reach) judge(write Cookie, hit []Cookie, now time.Time) Outcome {
	switch gone := write.ExpiredBy(now); {
	case slices.ContainsFunc(hit, func(old Cookie) bool { return write.spoils(old, now) && !r.covers(old) }):
		return OutOfReach
	case gone && len(hit) == 0:
		return Misses
	case gone:
		return Deletes
	case slices.ContainsFunc(hit, func(old Cookie) bool { return old.Value == write.Value }):
		return Repeats
	}
	return Sets
}

func (r Reach) covers(c Cookie) bool {
	site := c.Host()
	if c.Partition != nil { // It serves no other site's pages.
		site, _ = web.SiteOf(c.Partition.TopLevelSite)
	}
	return r.All || r.Makers.made(r.Session, c) || slices.ContainsFunc(r.Pages, func(page string) bool {
		host, _ := web.SiteOf(page)
		return host != "" && registered(host) == registered(site)
	})
}
