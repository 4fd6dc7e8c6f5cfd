package gateway

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"tabwarden/agent/browser/targets"
	"tabwarden/chrome/cdp"
)

// discoveries tells a client of targets as they come and go. For a client, a tab comes when its
// session gains it, and goes when its session loses it.
type discoveries struct {
	c *client

	telling sync.Mutex // is held from deciding that a target is news until the client has it
	mu      sync.Mutex // also guards each discovery's known
	byOn    map[*attachment]*discovery
}

// discovery is a DevTools session's call of Target.setDiscoverTargets.
type discovery struct {
	on     *attachment
	filter targets.Filter
	known  map[string]targets.Place // the targets that the client has heard of
	tabs   map[int]bool             // the session's at the last update
}

func newDiscoveries(c *client) *discoveries {
	return &discoveries{c: c, byOn: map[*attachment]*discovery{}}
}

func setDiscovery(r *request) (any, error) {
	var (
		on     bool
		filter targets.Filter
	)
	if _, err := r.read(cdp.Object{"discover": &on, "filter": &filter}); err != nil {
		return nil, err
	}
	r.c.private.mirror(r)
	if !on {
		r.c.discoveries.stop(r.on)
		return nil, r.ask(r.method, cdp.Object{"discover": false}, nil)
	}
	r.c.discoveries.start(&discovery{on: r.on, filter: filter, known: map[string]targets.Place{}})
	err := r.ask(r.method, cdp.Object{"discover": true, "filter": filter.OrDefault()}, nil)
	r.c.update()
	return nil, err
}

func (ds *discoveries) start(d *discovery) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	ds.byOn[d.on] = d
}

func (ds *discoveries) stop(on *attachment) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	delete(ds.byOn, on)
}

// announce reports what the session has lost as destroyed, and what it has gained as created.
func (ds *discoveries) announce(v targets.View) {
	ds.mu.Lock()
	all := slices.Collect(maps.Values(ds.byOn))
	ds.mu.Unlock()
	for _, d := range all {
		if !ds.c.mayUse(v, d.on) {
			continue
		}
		for _, target := range ds.forgetLost(v, d) {
			ds.c.emit(d.on.id, "Target.targetDestroyed", cdp.Object{"targetId": target})
		}
		ds.announceTabs(v, d)
		for _, worker := range v.Workers(ds.c.session) {
			if d.filter.Matches(worker.Type) {
				ds.announceOne(d, worker.Target, v.PlaceOf(worker.Target))
			}
		}
	}
}

func (ds *discoveries) forgetLost(v targets.View, d *discovery) (lost []string) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for target, place := range d.known {
		if !v.Admits(ds.c.session, place) {
			lost = append(lost, target)
			delete(d.known, target)
		}
	}
	return lost
}

func (ds *discoveries) announceTabs(v targets.View, d *discovery) {
	c, tabs, gained := ds.c, map[int]bool{}, false
	for _, tab := range v.Tabs(c.session) {
		tabs[tab.ID], gained = true, gained || !d.tabs[tab.ID]
		if d.filter.Matches("tab") {
			if outer, err := c.index.TabAround(c.ctx, tab); err == nil {
				ds.announceOne(d, outer, targets.InTab(tab.ID))
			}
		}
		if d.filter.Matches("page") {
			ds.announceOne(d, tab.Target, targets.InTab(tab.ID))
		}
	}
	d.tabs = tabs
	if !gained {
		return
	}
	// Chrome spoke of these frames and workers before their tab was the session's.
	parts, err := c.index.Of(c.ctx, v, c.session, targets.Only("iframe", "worker"))
	if err != nil && c.ctx.Err() == nil {
		slog.Warn("cannot list a tab's frames and workers", "session", c.session, "error", err)
	}
	for _, part := range parts {
		if d.filter.Matches(part.Type) {
			ds.announceOne(d, part.ID, part.Place)
		}
	}
}

func (ds *discoveries) announceOne(d *discovery, target string, place targets.Place) {
	c := ds.c
	if ds.knows(d, target) {
		return
	}
	// On the client's own connection, the answer comes in order with the events about that target.
	var described struct{ TargetInfo targets.Info }
	if c.chrome.Call(c.ctx, "", "Target.getTargetInfo", cdp.Object{"targetId": target}, &described) != nil || !c.view().Admits(c.session, place) {
		return // It has gone again.
	}
	params := fields{"targetInfo": encode(described.TargetInfo)}
	c.nameOpener(params)
	ds.telling.Lock()
	defer ds.telling.Unlock()
	if ds.knows(d, target) {
		return // Chrome has just said so itself.
	}
	c.emit(d.on.id, "Target.targetCreated", params)
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d.known[target] = place
}

func (ds *discoveries) knows(d *discovery, target string) bool {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	_, known := d.known[target]
	return known
}

// screen says whether one of Chrome's events about a target is for this client as it is.
func (ds *discoveries) screen(v targets.View, on *attachment, m cdp.Message) bool {
	ds.telling.Lock()
	defer ds.telling.Unlock()
	theirs, news := ds.note(v, on, m)
	if news && m.Method == "Target.targetInfoChanged" && ds.c.mayUse(v, on) {
		// Chrome lists no frame until its first page is in. If its tab was gained before that, this is the first word of it.
		ds.c.emit(on.id, "Target.targetCreated", cdp.Params[fields](m))
		return false
	}
	return theirs
}

// note says whether an event is about a target of the client's session, and whether that is new to the client.
func (ds *discoveries) note(v targets.View, on *attachment, m cdp.Message) (theirs, news bool) {
	event := cdp.Params[struct {
		TargetID   string
		TargetInfo cdp.Target
	}](m)
	info, target := event.TargetInfo, cmp.Or(event.TargetID, event.TargetInfo.ID)
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d := ds.byOn[on]
	if d == nil {
		return false, false
	}
	place, known := d.known[target]
	switch {
	case m.Method == "Target.targetDestroyed":
		delete(d.known, target)
		return known, false
	case known:
		return m.Method != "Target.targetCreated" && v.Admits(ds.c.session, place), false
	case info.Type == "iframe" || info.Type == "worker":
		parent := cmp.Or(info.Parent, info.ParentFrame)
		place = cmp.Or(v.PlaceOf(parent), d.known[parent])
	case info.Type == "browser":
		place = targets.Place{Kind: targets.Browser}
	}
	if !v.Admits(ds.c.session, place) {
		return false, false
	}
	d.known[target] = place
	return true, true
}
