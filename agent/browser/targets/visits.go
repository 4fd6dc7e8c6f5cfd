package targets

import (
	"sync"

	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
)

// visits follows where the sessions' tabs go. The strip has a tab's address only once a second.
type visits struct {
	mu      sync.Mutex
	started bool              // ownership has been known
	now     map[string]string // the address of each page
	told    map[string]string // the last that was taken, for each page of a session
}

// notePage takes in a page's address, or with "" that it has none or has gone.
func (x *Index) notePage(page, address string) {
	x.visits.mu.Lock()
	defer x.visits.mu.Unlock()
	if address == "" {
		delete(x.visits.now, page)
		return
	}
	x.visits.now[page] = address
	if _, followed := x.visits.told[page]; followed {
		v := x.View.Get()
		x.tellVisit(v.Tab(v.PlaceOf(page).Tab)) // That is no tab while ownership is unknown.
	}
}

// noteOwners takes in a new view. A new tab may have reached its page before it had an owner, whereas
// the page that a tab was handed over on is no visit.
func (x *Index) noteOwners(v View) {
	x.visits.mu.Lock()
	defer x.visits.mu.Unlock()
	before := x.visits.told
	x.visits.told = make(map[string]string, len(before))
	for tab := range v.All() {
		told, followed := before[tab.Target]
		if !followed && (tab.Origin != model.Opened || !x.visits.started) {
			told = x.visits.now[tab.Target]
		}
		x.visits.told[tab.Target] = told
		x.tellVisit(tab)
	}
	x.visits.started = true
}

func (x *Index) tellVisit(tab model.Tab) {
	address, told := x.visits.now[tab.Target], x.visits.told[tab.Target]
	if address == "" || x.OnVisit == nil || address == told || plain.Address(address) == plain.Address(told) {
		return
	}
	if x.OnVisit(tab.Session(), tab.ID, address) {
		x.visits.told[tab.Target] = address
	}
}
