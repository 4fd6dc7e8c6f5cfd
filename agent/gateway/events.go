package gateway

import (
	"encoding/json"
	"strings"

	"tabwarden/chrome/cdp"
)

func (c *client) fromChrome(m cdp.Message) {
	v, on := c.ownership(), c.attachment(m.Session)
	allowed := c.mayUse(v, on)
	if m.Method == "" {
		switch key := (callKey{m.Session, m.ID}); {
		case !allowed:
			c.reply(key, nil, errNoSession)
		case c.settle(key):
			c.write(m.Raw)
		}
		return
	}
	if on != nil && c.screen(v, on, m) && allowed {
		c.write(m.Raw)
	}
}

// screen notes what an event changes, and says whether the client is to get it as it is.
func (c *client) screen(v view, on *attachment, m cdp.Message) bool {
	switch m.Method {
	case "Target.attachedToTarget":
		c.attached(v, on, m)
		return false
	case "Target.detachedFromTarget":
		if gone := c.attachment(cdp.Params[struct{ SessionID string }](m).SessionID); gone != nil && gone.parent == on {
			c.detached(gone)
		}
		return false
	case "Target.targetCreated", "Target.targetInfoChanged", "Target.targetDestroyed", "Target.targetCrashed":
		return c.screenDiscovery(v, on, m)
	case "Page.downloadWillBegin", "Browser.downloadWillBegin":
		return c.downloadBegan(v, on, m)
	case "Page.downloadProgress", "Browser.downloadProgress":
		return c.downloadProgressed(on, m)
	case "Page.javascriptDialogOpening", "Page.javascriptDialogClosed":
		c.noteDialog(v, on, m)
	}
	return on.tab != 0 || strings.HasPrefix(m.Method, "Tracing.")
}

func (c *client) attached(v view, on *attachment, m cdp.Message) {
	event := cdp.Params[struct {
		SessionID  string
		TargetInfo cdp.Target
	}](m)
	a := &attachment{id: event.SessionID, parent: on, target: event.TargetInfo.ID}
	c.mu.Lock()
	if a.tab = c.expected[a.target]; a.tab == 0 {
		a.tab = on.tab // A frame or worker belongs to the tab that Chrome found it in.
	}
	if event.TargetInfo.Type == "browser" {
		a.tab = 0
	}
	welcome := c.mayUse(v, on) && (event.TargetInfo.Type == "browser" || c.owns(v, a.tab))
	if welcome {
		c.attachments[a.id] = a
	}
	c.mu.Unlock()
	if !welcome {
		c.chrome.Send(on.id, "Target.detachFromTarget", cdp.Object{"sessionId": a.id})
		return
	}
	params := cdp.Params[fields](m)
	if c.keeper.popups.find(a.target) != nil {
		params["waitingForDebugger"] = json.RawMessage("true")
	}
	c.emit(on.id, m.Method, params)
	c.revoke(c.gateway.view.Get(), a) // The tab may have been taken back before this session was listed.
}

// detached ends a DevTools session for the client, with those inside it and the calls that await
// them. Chrome itself reports only the outermost.
func (c *client) detached(a *attachment) {
	for _, child := range c.attachmentsWhere(func(child *attachment) bool { return child.parent == a }) {
		c.detached(child)
	}
	var unanswered []callKey
	c.mu.Lock()
	delete(c.attachments, a.id)
	for key := range c.pending {
		if key.session == a.id {
			unanswered = append(unanswered, key)
		}
	}
	c.mu.Unlock()
	c.emit(a.parent.id, "Target.detachedFromTarget", cdp.Object{"sessionId": a.id, "targetId": a.target})
	for _, key := range unanswered {
		c.reply(key, nil, errNoSession)
	}
}

func (c *client) noteDialog(v view, on *attachment, m cdp.Message) {
	c.mu.Lock()
	on.dialogOpen = m.Method == "Page.javascriptDialogOpening"
	c.mu.Unlock()
	// Chrome brings a tab to the front to ask "Leave site?", even when a client is there to answer.
	if cdp.Params[struct{ Type string }](m).Type == "beforeunload" && c.owns(v, on.tab) {
		c.tasks.Go(func() { _ = v.extension.GiveFrontBack(c.ctx, on.tab) })
	}
}
