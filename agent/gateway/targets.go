package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"tabwarden/chrome/cdp"
)

// filter is the protocol's TargetFilter: the first entry that fits a type decides.
type filter []filterEntry

type filterEntry struct {
	Type    string `json:"type,omitempty"`
	Exclude bool   `json:"exclude,omitempty"`
}

func (f filter) orDefault() filter {
	if f == nil {
		return filter{{"browser", true}, {"tab", true}, {}}
	}
	return f
}

func (f filter) matches(kind string) bool {
	for _, entry := range f.orDefault() {
		if entry.Type == "" || entry.Type == kind {
			return !entry.Exclude
		}
	}
	return false
}

// describe returns what Chrome says about a target, both as it came and decoded.
func (c *client) describe(target string) (raw json.RawMessage, info cdp.Target, err error) {
	var result struct{ TargetInfo json.RawMessage }
	if err := c.chrome.Call(c.ctx, "", "Target.getTargetInfo", cdp.Object{"targetId": target}, &result); err != nil {
		return nil, info, err
	}
	return result.TargetInfo, info, json.Unmarshal(result.TargetInfo, &info)
}

// tabOf finds the session's tab that a target is, or is part of. It returns 0 if there is none.
func (c *client) tabOf(v view, target cdp.Target) int {
	switch target.Type {
	case "page":
		return c.tabOfPage(v, target.ID)
	case "tab":
		return c.tabOfPage(v, c.keeper.pageIn(c.ctx, target.ID))
	case "iframe", "worker":
		if _, parent, err := c.describe(cmp.Or(target.Parent, target.ParentFrame, "none")); err == nil {
			return c.tabOf(v, parent)
		}
	}
	return 0
}

func (c *client) tabOfPage(v view, page string) int {
	if tab := v.byTarget[page]; c.owns(v, tab.ID) {
		return tab.ID
	}
	return 0
}

func (c *client) passIfOwned(r *request) error {
	var (
		target  *string
		flatten bool
	)
	params, err := r.read(cdp.Object{"targetId": &target, "flatten": &flatten})
	if err != nil {
		return err
	}
	if target != nil {
		if err := c.allowTarget(r, *target); err != nil {
			return err
		}
		params["targetId"] = encode(target)
		r.params = encode(params)
	}
	switch {
	case r.method == "Target.activateTarget":
		return nil
	case r.method == "Target.attachToTarget" && !flatten:
		return c.refusal(r, notFlat.why)
	}
	return c.forward(r) // With no target, a call is about its own DevTools session.
}

func (c *client) allowTarget(r *request, target string) error {
	tab := c.tabOfPage(r.view, target)
	if tab == 0 {
		_, info, err := c.describe(cmp.Or(target, "none"))
		if err != nil {
			return errNoTarget
		}
		if info.Type == "browser" && r.method != "Target.closeTarget" {
			return nil
		}
		if tab = c.tabOf(r.view, info); tab == 0 {
			c.gateway.OnRefusal(c.session, r.method, "the target is not this session's")
			return errNoTarget
		}
	}
	c.expect(target, tab)
	return nil
}

func (c *client) expect(target string, tab int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected[target] = tab
}

// ownedTarget is one of the session's tabs, or a part of one.
type ownedTarget struct {
	cdp.Target
	raw json.RawMessage
	tab int
}

func (c *client) ownedTargets(wanted filter) ([]ownedTarget, error) {
	var all struct{ TargetInfos []json.RawMessage }
	if err := c.chrome.Call(c.ctx, "", "Target.getTargets", cdp.Object{"filter": wanted.orDefault()}, &all); err != nil {
		return nil, err
	}
	var owned []ownedTarget
	for _, raw := range all.TargetInfos {
		var info cdp.Target
		if json.Unmarshal(raw, &info) != nil {
			continue
		}
		if tab := c.tabOf(c.ownership(), info); tab != 0 {
			owned = append(owned, ownedTarget{info, raw, tab})
		}
	}
	return owned, nil
}

func (c *client) listTargets(r *request) (any, error) {
	var wanted filter
	if _, err := r.read(cdp.Object{"filter": &wanted}); err != nil {
		return nil, err
	}
	owned, err := c.ownedTargets(wanted)
	if err != nil {
		return nil, err
	}
	infos := []json.RawMessage{}
	for _, target := range owned {
		infos = append(infos, target.raw)
	}
	return cdp.Object{"targetInfos": infos}, nil
}

func (c *client) openTab(r *request) error {
	var forTab bool
	if _, err := r.read(cdp.Object{"forTab": &forTab}); err != nil {
		return err
	}
	address, err := c.readURL(r)
	if err != nil {
		return err
	}
	// Opening waits while the person drags a tab, and the client's other calls need not.
	c.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(c.ctx, time.Minute)
		defer cancel()
		tab, err := r.view.extension.Open(ctx, c.session, cmp.Or(address, "about:blank"))
		if err != nil {
			c.reply(r.key, nil, c.refusal(r, err.Error()))
			return
		}
		// Clients expect to have been attached to the new tab by the time that they hear its id.
		c.awaitOffers(ctx, c.update(), tab.ID)
		target := tab.Target
		if forTab {
			target, err = c.keeper.tabAround(ctx, c.ownership(), tab.Target)
		}
		c.reply(r.key, cdp.Object{"targetId": target}, err)
	})
	return errLater
}
