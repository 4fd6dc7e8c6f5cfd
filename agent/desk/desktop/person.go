package desktop

import (
	"sync"
	"time"

	"tabwarden/agent/model"
)

// glimpse is how long a tab must have had the keyboard for the person to have been in it. A popup
// that takes the keyboard gives it back sooner.
const glimpse = 500 * time.Millisecond

// Person follows where the person's input goes: to a session's tab, or to a tab or an app of their
// own. Set its fields before use.
type Person struct {
	Desktop func() *Desktop
	// Visited is told of each session's tab that they have been in, perhaps more than once.
	Visited func(tab int)

	mu       sync.Mutex
	known    bool      // the last strip had tabs
	tab      int       // the session's tab that has the keyboard, or 0
	arrived  time.Time // when the keyboard came there, or left the sessions' tabs
	chosen   bool      // it came by the person's doing, as far as is known
	ownKey   time.Time // the last that went to no session's tab
	expected int       // the tab that a gate is about to show
}

// Expect says that a tab is about to come forward by no doing of the person's. They have then been
// in it only once they press a key or click.
func (p *Person) Expect(tab int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = tab
}

// See takes the strip. Call it at each change, and before asking anything.
func (p *Person) See(strip model.Strip) {
	var watched int
	if front, _ := strip.Front(); front.Watched && front.Session() != "" {
		watched = front.ID
	}
	var key, click time.Time
	desktop, now := p.Desktop(), time.Now()
	if desktop != nil {
		key, click = now.Add(-desktop.system.sinceKey()), now.Add(-desktop.system.sinceClick())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch typed := key.After(p.arrived); {
	case p.tab == 0 && typed:
		p.ownKey = key
	case p.tab != 0 && (typed || click.After(p.arrived) || p.chosen && now.Sub(p.arrived) >= glimpse):
		p.Visited(p.tab)
	}
	if watched != p.tab {
		p.tab, p.arrived, p.chosen = watched, now, p.known && watched != p.expected
		if watched == p.expected {
			p.expected = 0
		}
	}
	p.known = len(strip.Tabs) > 0
}

// TypedWithin says whether the keyboard is in no session's tab, and they have lately typed outside those.
func (p *Person) TypedWithin(span time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tab == 0 && time.Since(p.ownKey) < span
}
