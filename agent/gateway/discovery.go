package gateway

import (
	"cmp"

	"tabwarden/agent/owner"
	"tabwarden/chrome/cdp"
)

// discovery is a DevTools session's wish to hear of targets as they come and go. For a client, a
// tab comes when its session gains it, and goes when its session loses it.
type discovery struct {
	filter filter
	known  map[string]int // the tab of each target that the client has heard of; 0 for a browser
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
	c.mu.Lock()
	if r.on.discovery = nil; on {
		r.on.discovery = &discovery{filter: wanted, known: map[string]int{}}
		params["filter"] = wanted.orDefault()
	}
	c.mu.Unlock()
	err := c.chrome.Call(c.ctx, r.session, r.method, params, nil)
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
	for _, tab := range v.bySession[c.session] {
		if d.filter.matches("tab") {
			if target, err := c.keeper.tabAround(c.ctx, v, tab.Target); err == nil {
				c.announce(on, d, tab, target)
			}
		}
		if d.filter.matches("page") {
			c.announce(on, d, tab, tab.Target)
		}
	}
}

func (c *client) announce(on *attachment, d *discovery, tab owner.Tab, target string) {
	c.mu.Lock()
	_, known := d.known[target]
	c.mu.Unlock()
	if known {
		return
	}
	info, _, err := c.describe(target)
	if err != nil || !c.owns(c.ownership(), tab.ID) {
		return
	}
	c.emit(on.id, "Target.targetCreated", cdp.Object{"targetInfo": info})
	c.mu.Lock()
	defer c.mu.Unlock()
	d.known[target] = tab.ID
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
