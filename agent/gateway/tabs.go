package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

const openTimeout = time.Minute

func passIfOwned(r *request) (any, error) {
	var (
		target  *string
		flatten bool
	)
	if _, err := r.read(cdp.Object{"targetId": &target, "flatten": &flatten}); err != nil {
		return nil, err
	}
	place := r.on.place // With no target, a call is about its own DevTools session.
	if target != nil {
		var err error
		if place, err = r.locate(*target); err != nil {
			return nil, err
		}
	}
	switch {
	case r.method == "Target.activateTarget":
		r.c.gateway.noteWork(r.c.session, place.Tab, true)
		return nil, nil
	case r.method == "Target.closeTarget" && place.Kind == targets.Browser:
		return nil, errNoTarget
	case r.method == "Target.attachToTarget" && !flatten:
		return nil, r.refusal(policy.NotFlat)
	case r.method == "Target.attachToTarget" && target != nil:
		r.c.attachments.expect(*target, expectation{place: place, asked: true})
	}
	if !r.c.view().Admits(r.c.session, place) {
		return nil, errNoTarget // It was taken back while it was being looked for.
	}
	return forward(r)
}

// locate places a target that a call names, or refuses the call.
func (r *request) locate(target string) (targets.Place, error) {
	c, place := r.c, r.view.PlaceOf(target)
	if place.Kind == targets.Nothing {
		info, err := c.index.Describe(c.ctx, target)
		if err != nil {
			return place, errNoTarget
		}
		place = c.index.Locate(c.ctx, r.view, info.Target)
	}
	if !r.view.Admits(c.session, place) {
		c.gateway.noteRefusal(c.session, r.method, "the target is not this session's")
		return targets.Place{}, errNoTarget
	}
	return place, nil
}

func listTargets(r *request) (any, error) {
	var filter targets.Filter
	if _, err := r.read(cdp.Object{"filter": &filter}); err != nil {
		return nil, err
	}
	owned, err := r.c.index.Of(r.c.ctx, r.view, r.c.session, filter)
	if err != nil {
		return nil, err
	}
	infos, now := []targets.Info{}, r.c.view()
	for _, target := range owned {
		if now.Admits(r.c.session, target.Place) {
			infos = append(infos, target.Info)
		}
	}
	private, err := r.c.private.list(r.on, filter)
	return cdp.Object{"targetInfos": append(infos, private...)}, err
}

func openTab(r *request) (any, error) {
	var (
		forTab          bool
		within, address string
	)
	if _, err := r.read(cdp.Object{"forTab": &forTab, "browserContextId": &within, "url": &address}); err != nil {
		return nil, err
	}
	// A page that was meant for a private context must never get the person's logins instead.
	if within != "" && within != r.view.Extension.BrowserContext() {
		return nil, errNoContext(within)
	}
	// Opening waits while the person drags a tab.
	return r.later(func() (any, error) {
		c := r.c
		ctx, cancel := context.WithTimeout(c.ctx, openTimeout)
		defer cancel()
		tab, err := openDespiteRestarts(ctx, c, cmp.Or(address, "about:blank"))
		if err != nil {
			return nil, r.refusal(err.Error())
		}
		c.gateway.noteWork(c.session, tab.ID, true)
		// Clients expect to have been attached to the new tab by the time that they hear its id.
		for _, o := range c.update() {
			if o.place == targets.InTab(tab.ID) {
				o.await(ctx)
			}
		}
		target := tab.Target
		if forTab {
			target, err = c.index.TabAround(ctx, tab)
		}
		return cdp.Object{"targetId": target}, err
	})
}

// openDespiteRestarts opens one tab, and asks the extension's next worker if this one stops meanwhile.
func openDespiteRestarts(ctx context.Context, c *client, address string) (model.Tab, error) {
	for ticket := rand.Text(); ; {
		asked := c.view().Extension
		if asked == nil {
			return model.Tab{}, extension.ErrNoAnswer
		}
		tab, err := asked.OpenOnce(ctx, ticket, c.session, address)
		if !errors.Is(err, extension.ErrNoAnswer) {
			return tab, err
		}
		_, replaced := c.index.View.Await(ctx, func(v targets.View) bool { return v.Extension != asked })
		if !replaced {
			return tab, err
		}
	}
}
