package gateway

import (
	"strings"

	"tabwarden/agent/browser/targets"
	"tabwarden/chrome/cdp"
)

// fromChrome passes one of Chrome's messages on to the client, as it came, if the client may have it.
func (c *client) fromChrome(m cdp.Message) {
	v, on := c.view(), c.attachments.find(m.Session)
	allowed := c.mayUse(v, on)
	if m.Method != "" {
		if on != nil && c.screen(v, on, m) && allowed {
			c.pass(on, m)
		}
		return
	}
	key := callKey{m.Session, m.ID}
	c.explainAbort(key, m)
	switch {
	case !allowed:
		c.reply(key, nil, errTakenBack)
	case m.Session == "" && saysNoSession(m): // It is for a call that was answered when its DevTools session ended.
	case holdsNavigation(on, key, m):
	case c.settle(key):
		c.write(m.Raw)
	}
}

// pass gives the client a message, without what it holds of closed sites.
func (c *client) pass(on *attachment, m cdp.Message) {
	if raw := c.sift(on, m); raw != nil {
		c.write(raw)
	}
}

func saysNoSession(reply cdp.Message) bool {
	return len(reply.Raw) < 200 && strings.Contains(string(reply.Raw), `"error":{"code":-32001`)
}

// screen notes what an event changes, and says whether the client is to get it as it is.
func (c *client) screen(v targets.View, on *attachment, m cdp.Message) bool {
	switch m.Method {
	case "Target.attachedToTarget":
		c.attachments.attached(v, on, m)
		return false
	case "Target.detachedFromTarget":
		if gone := c.attachments.find(cdp.Params[struct{ SessionID string }](m).SessionID); gone != nil && gone.parent == on {
			c.attachments.detached(gone)
		}
		return false
	case "Target.targetCreated", "Target.targetInfoChanged", "Target.targetDestroyed", "Target.targetCrashed":
		return c.discoveries.screen(v, on, m) && c.screenOpener(v, on, m)
	case "Page.downloadWillBegin", "Browser.downloadWillBegin":
		return c.downloads.began(v, on, m) && c.screenDownload(v, on, m)
	case "Page.downloadProgress", "Browser.downloadProgress":
		return c.downloads.progressed(on, m)
	case "Page.javascriptDialogOpening", "Page.javascriptDialogClosed":
		return on.place.Kind != targets.Browser && screenDialog(c, on, m)
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFinished", "Network.loadingFailed":
		c.noteRequest(v, on, m)
	case "Page.lifecycleEvent":
		on.lifecycle.Store(true)
	case "Page.frameNavigated":
		noteNavigation(c, v, on, m)
	case "Runtime.executionContextCreated", "Runtime.executionContextDestroyed", "Runtime.executionContextsCleared":
		on.contexts.note(m)
	}
	return on.place.Kind != targets.Browser || strings.HasPrefix(m.Method, "Tracing.")
}
