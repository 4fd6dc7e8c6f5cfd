package gateway

import (
	"tabwarden/agent/browser/targets"
	"tabwarden/chrome/cdp"
)

// A page that a client leaves is kept out of the back/forward cache. One that the person left is in
// it, and comes back with no load event and none of the client's worlds. Playwright waits for both.

// addScript notes the world that a client wants in each new document.
func addScript(r *request) (any, error) {
	var world string
	if _, err := r.read(cdp.Object{"worldName": &world}); err != nil {
		return nil, err
	}
	if world != "" {
		r.on.worlds.Store(world, nil)
	} else {
		r.preload()
	}
	return forward(r)
}

// noteNavigation makes up for what a page from the cache lacks.
func noteNavigation(c *client, v targets.View, on *attachment, m cdp.Message) {
	event := cdp.Params[struct {
		Type  string
		Frame struct{ ID string }
	}](m)
	if event.Type != "BackForwardCacheRestore" || !c.mayUse(v, on) {
		return
	}
	for world := range on.worlds.Range {
		c.chrome.Send(on.id, "Page.createIsolatedWorld", cdp.Object{"frameId": event.Frame.ID, "worldName": world})
	}
	if on.lifecycle.Load() { // Chrome then repeats those that have passed.
		c.chrome.Send(on.id, "Page.setLifecycleEventsEnabled", cdp.Object{"enabled": true})
	}
}
