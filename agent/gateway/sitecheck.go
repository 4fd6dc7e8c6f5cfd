package gateway

import (
	"context"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/fence"
	"tabwarden/chrome/cdp"
)

// siteCheck refuses a call that names a closed site, with its reason, and those that would get past
// Chrome's own rules. Those stop the requests themselves: see package fence.
type siteCheck struct{ *request }

// departureTimeout is how long a call waits for its tab to leave a closed site.
const departureTimeout = 2 * time.Second

var (
	// The last three show the client the answer, whatever CORS says, and so are held to `only` as a page is.
	loadsAddress = []string{"Page.navigate", "Target.createTarget", "Fetch.continueRequest", "Network.continueInterceptedRequest", "Network.loadNetworkResource"}
	leavesPage   = []string{"Page.navigateToHistoryEntry", "Page.close", "Page.handleJavaScriptDialog"}
)

// carryOut carries a call out if the site rules let it. Only a call that must wait for the person is put aside.
func (r siteCheck) carryOut(do func(*request) (any, error)) (any, error) {
	wanted, err := r.destination()
	if err != nil {
		return nil, err
	}
	f, ctx := r.backend.siteRules(), r.c.ctx
	if why := r.getsPastFence(); why != "" && f.Decide(wanted).Access != access.Closed {
		return nil, r.refusal(why)
	} else if wanted.URL == "" {
		return do(r.request)
	}
	admit := func() (any, error) {
		if err := f.Admit(ctx, wanted); err != nil {
			r.dropIntercepted()
			return nil, err
		}
		if r.paused() {
			return nil, r.pauseRefusal()
		}
		if r.method == "Page.navigate" {
			r.watchNavigation()
		}
		return do(r.request)
	}
	if f.Decide(wanted).Access == access.Ask && !wanted.Arrived {
		r.stale = true
		return r.later(admit)
	}
	return admit()
}

// destination is the address that a call would load, or else that of the page that it would use.
func (r siteCheck) destination() (wanted fence.Request, err error) {
	wanted = fence.Request{Session: r.c.session, Tab: r.on.place.Tab, Private: r.backend.isPrivate()}
	switch {
	case slices.Contains(loadsAddress, r.method):
		var frame string
		_, err = r.read(cdp.Object{"url": &wanted.URL, "frameId": &frame})
		site, _ := web.SiteOf(wanted.URL)
		wanted.Part = r.method == "Page.navigate" && frame != "" && frame != r.on.target && site != web.Files
	case r.method == "Page.navigateToHistoryEntry":
		if !r.backend.isPrivate() { // It may wait for Chrome.
			wanted.URL, err = r.historyEntry()
		}
	case r.usesPage():
		wanted.URL, wanted.Arrived = r.pageAddress(r.view), true
	}
	return wanted, err
}

// usesPage says whether a call works on the page that a fenced tab shows, and is no way out of it. A page that
// has just been closed to the session is sent away, but may ask "Leave site?" first.
func (r siteCheck) usesPage() bool {
	return r.on.place.Kind == targets.Tab && r.rule.Effect != policy.Harmless &&
		!slices.Contains(loadsAddress, r.method) && !slices.Contains(leavesPage, r.method)
}

// pageAddress is the address of the page that a call's tab shows, or "" if no rule could close that.
func (r siteCheck) pageAddress(v targets.View) string {
	tab := v.Tab(r.on.place.Tab)
	if address := v.BrowserPage(tab.Target); address != "" || r.c.sites().Empty() || web.IsBrowserPage(tab.URL) {
		return address
	}
	return tab.URL
}

// meetsClosedPage says whether a call is for a page that is being sent away.
func (r siteCheck) meetsClosedPage(v targets.View) bool {
	if !r.usesPage() {
		return false
	}
	address := r.pageAddress(v)
	return address != "" && r.backend.siteRules().Decide(fence.Request{Session: r.c.session, URL: address}).Access != access.Open
}

// awaitDeparture gives such a page a moment to go. A client may hear of the next one before the strip shows it,
// and Playwright never gets over a refusal of its first script in a page.
func (r siteCheck) awaitDeparture() {
	if r.meetsClosedPage(r.view) {
		ctx, cancel := context.WithTimeout(r.c.ctx, departureTimeout)
		defer cancel()
		r.c.index.View.Await(ctx, func(v targets.View) bool { return !r.meetsClosedPage(v) })
		r.prepare(r.c.view())
	}
}

// getsPastFence says why a call is one that the site rules could not be held to, if it is.
func (r siteCheck) getsPastFence() (why string) {
	switch {
	case r.method == "Network.loadNetworkResource":
		if sites := r.c.sites(); len(sites.Deny())+len(sites.Ask()) > 0 {
			return "Chrome would follow its redirects past this session's site rules; use fetch in the page"
		}
	case !r.backend.isPrivate():
	case strings.HasPrefix(r.method, "Extensions."): // Even with no rules, since one may be added.
		return "an extension is bound by no site rule, and can read any file"
	case r.method == "Target.sendMessageToTarget", r.method == "Target.exposeDevToolsProtocol":
		if !r.c.sites().Empty() {
			return "it could lift this session's site rules"
		}
	}
	return ""
}

func (r siteCheck) historyEntry() (address string, err error) {
	var (
		id      int
		history struct {
			Entries []struct {
				ID  int
				URL string
			}
		}
	)
	if _, err := r.read(cdp.Object{"entryId": &id}); err != nil {
		return "", err
	}
	_ = r.ask("Page.getNavigationHistory", nil, &history) // Chrome's rules hold even so, and its own error is the clearer.
	for _, entry := range history.Entries {
		if entry.ID == id {
			address = entry.URL
		}
	}
	return address, nil
}

// dropIntercepted fails the request that a refused call would have sent elsewhere, so that its page does not hang.
func (r siteCheck) dropIntercepted() {
	var id string
	if _, err := r.read(cdp.Object{"requestId": &id}); err != nil || r.method != "Fetch.continueRequest" {
		return
	}
	r.backend.send(r.request, "Fetch.failRequest", cdp.Object{"requestId": id, "errorReason": "BlockedByClient"})
}

// isClosedFrame says whether a DevTools session is with a frame that an extension has put in a page, such as a password manager's.
func (c *client) isClosedFrame(a *attachment, address string) bool {
	return a.frame && web.IsBrowserPage(address) && c.fence.Decide(fence.Request{Session: c.session, URL: address, Part: true}).Access != access.Open
}

// watchNavigation lets explainAbort tell a navigation that is redirected to a closed site.
func (r siteCheck) watchNavigation() {
	navigation := r.backend.siteRules().Navigating(r.c.session, r.on.place.Tab)
	r.c.navigations.Store(r.key, navigation.End)
	r.c.whenAnswered(r.key, func() {
		_ = navigation.End()
		r.c.navigations.Delete(r.key)
	})
}

// explainAbort answers such a navigation with the reason, in place of Chrome's reply.
func (c *client) explainAbort(key callKey, reply cdp.Message) {
	if reason, found := c.navigations.Load(key); found && strings.Contains(string(reply.Raw), "net::ERR_ABORTED") {
		if why := reason.(func() error)(); why != nil {
			c.reply(key, nil, why)
		}
	}
}
