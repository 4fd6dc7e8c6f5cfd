package gateway

import (
	"cmp"

	"tabwarden/chrome/cdp"
)

// discovery is a DevTools session's wish to hear of targets as they come and go. For a client, a
// tab comes when its session gains it, and goes when its session loses it.
type discovery struct {
	filter filter
	known  map[string]int // the tab of each target that the client has heard of; 0 for a browser
	tabs   map[int]bool   // the session's tabs at the last update, guarded by the client's updating
}

func (c *client) setDiscovery(r *request) error {
	var (
		on     bool
		wanted filter
	)
	if _, err := r.read(cdp.Object{"discover": &on, "filter": &wanted}); err != nil {
		return err
	}
	params := cdp.Object{"discover": on}
	c.updating.Lock()
	c.mu.Lock()
	if r.on.discovery = nil; on {
		r.on.discovery = &discovery{filter: wanted, known: map[string]int{}}
		params["filter"] = wanted.orDefault()
	}
	c.mu.Unlock()
	err := c.chrome.Call(c.ctx, r.session, r.method, params, nil)
	c.updating.Unlock()
	c.update()
	return err
}

// announceTabs reports the tabs that the session has lost as destroyed, and new ones as created.
func (c *client) announceTabs(v view, on *attachment) {
	var lost []string
	c.mu.Lock()
	d := on.discovery
	if d != nil {
		for target, tab := range d.known {
			if tab != 0 && !c.owns(v, tab) {
				lost = append(lost, target)
				delete(d.known, target)
			}
		}
	}
	c.mu.Unlock()
	if d == nil {
		return
	}
	for _, target := range lost {
		c.emit(on.id, "Target.targetDestroyed", cdp.Object{"targetId": target})
	}
	tabs, gained := map[int]bool{}, false
	for _, tab := range v.bySession[c.session] {
		tabs[tab.ID], gained = true, gained || !d.tabs[tab.ID]
		if d.filter.matches("tab") {
			if target, err := c.keeper.tabAround(c.ctx, v, tab.Target); err == nil {
				c.announce(on, d, tab.ID, target)
			}
		}
		if d.filter.matches("page") {
			c.announce(on, d, tab.ID, tab.Target)
		}
	}
	if d.tabs = tabs; gained {
		c.announceParts(on, d)
	}
}

// announceParts reports the frames and workers that Chrome spoke of before their tab was the session's.
func (c *client) announceParts(on *attachment, d *discovery) {
	parts, _ := c.ownedTargets(filter{{Type: "iframe"}, {Type: "worker"}})
	for _, part := range parts {
		if d.tabs[part.tab] && d.filter.matches(part.Type) {
			c.announce(on, d, part.tab, part.ID)
		}
	}
}

func (c *client) announce(on *attachment, d *discovery, tab int, target string) {
	c.mu.Lock()
	_, known := d.known[target]
	c.mu.Unlock()
	if known {
		return
	}
	info, _, err := c.describe(target)
	if err != nil || !c.owns(c.ownership(), tab) {
		return
	}
	c.emit(on.id, "Target.targetCreated", cdp.Object{"targetInfo": info})
	c.mu.Lock()
	defer c.mu.Unlock()
	d.known[target] = tab
}

// screenDiscovery says whether one of Chrome's events about a target is for this client.
func (c *client) screenDiscovery(v view, on *attachment, m cdp.Message) bool {
	event := cdp.Params[struct {
		TargetID   string
		TargetInfo cdp.Target
	}](m)
	info, target := event.TargetInfo, cmp.Or(event.TargetID, event.TargetInfo.ID)
	c.mu.Lock()
	defer c.mu.Unlock()
	d := on.discovery
	if d == nil {
		return false
	}
	tab, known := d.known[target]
	switch {
	case m.Method == "Target.targetDestroyed":
		delete(d.known, target)
		return known
	case m.Method != "Target.targetCreated":
		return known && (tab == 0 || c.owns(v, tab))
	case info.Type == "iframe" || info.Type == "worker":
		parent := cmp.Or(info.Parent, info.ParentFrame)
		tab = cmp.Or(c.tabOfPage(v, parent), d.known[parent])
		known = c.owns(v, tab)
	default:
		known = info.Type == "browser"
	}
	if known {
		d.known[target] = tab
	}
	return known
}
