package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/fence"
	"tabwarden/agent/sites/hidden"
	"tabwarden/chrome/cdp"
)

// Chrome's own rules stop a session's requests to closed sites: see package fence. Here a call that
// names such a site is refused with its reason, and so are those that would get past Chrome's rules.

// departurePatience is how long a call waits for its tab to leave a closed site.
const departurePatience = 2 * time.Second

var (
	// The last three show the client the answer, whatever CORS says, and so are held to `only` as a page is.
	loadsAddress = []string{"Page.navigate", "Target.createTarget", "Fetch.continueRequest", "Network.continueInterceptedRequest", "Network.loadNetworkResource"}
	leavesPage   = []string{"Page.navigateToHistoryEntry", "Page.close", "Page.handleJavaScriptDialog"}
)

func (g *Gateway) judge() fence.Judge {
	return fence.Judge{Rules: &g.rules, Ask: g.AskSite, Record: g.record, OnProblem: func() { g.FenceFaults.Set(struct{}{}) }}
}

// admitPage returns nil once a tab may be opened at an address for a session. That may take the person's answer.
func (g *Gateway) admitPage(ctx context.Context, session, url string) error {
	if err := g.judge().Admit(ctx, fence.Request{Session: session, URL: url}); err != nil {
		return err
	}
	return g.AwaitFence(ctx, session, 0)
}

// FenceProblems lists what keeps the site rules from Chrome.
func (g *Gateway) FenceProblems() []health.Problem {
	if shared := g.shared.Get(); shared != nil && shared.life.Err() == nil {
		return shared.fence.Problems()
	}
	return nil
}

// HasSiteRules says whether any session is kept from any site.
func (g *Gateway) HasSiteRules() bool { return fence.HasRules(g.rules.Get()) }

// BeforeRestore has the site rules hold from the first request of the tabs that Chrome is about to restore.
func (g *Gateway) BeforeRestore(ctx context.Context, extension targets.Extension) error {
	shared := g.shared.Get()
	return shared.fence.BeforeRestore(ctx, shared.life, extension)
}

// AwaitFence returns once a session's site rules hold in one of its tabs, or with 0 outside any.
func (g *Gateway) AwaitFence(ctx context.Context, session string, tab int) error {
	if shared := g.shared.Get(); shared != nil {
		return shared.fence.Await(ctx, session, tab)
	}
	return nil
}

// AdmitTab returns nil if a tab may be handed to a session as it is.
func (g *Gateway) AdmitTab(session string, tab model.Tab) error {
	if decision := g.judge().Decide(fence.Request{Session: session, URL: tab.URL}); decision.Access == access.Closed && !web.IsNewTab(tab.URL) {
		return fmt.Errorf("tab %d cannot be given to session %q: %s", tab.ID, session, decision.Why())
	}
	return nil
}

func (g *Gateway) detour(session, origin string) (by, prefix string) {
	if shared := g.shared.Get(); shared != nil {
		return shared.fence.Detour(session, origin)
	}
	return "", ""
}

// isGate says whether an address is that of a page that explains a refusal.
func (g *Gateway) isGate(address string) bool {
	if shared := g.shared.Get(); shared != nil && shared.fence.IsGate(address) {
		return true
	}
	g.privateFences.mu.Lock()
	defer g.privateFences.mu.Unlock()
	for _, f := range g.privateFences.of {
		if f.fence.IsGate(address) {
			return true
		}
	}
	return false
}

type privateChrome struct {
	chrome  *private.Chrome
	fence   *fence.Private
	files   *hidden.PrivateGuard
	changes *changes.Private
}

// privateFences has the fence of each private Chrome that runs.
type privateFences struct {
	mu sync.Mutex
	of map[*private.Chrome]*privateChrome
}

// fenceIn returns the fence of a session's private Chrome, which lasts as long as that does.
func (g *Gateway) fenceIn(session string, chrome *private.Chrome) (*privateChrome, error) {
	fences := &g.privateFences
	fences.mu.Lock()
	defer fences.mu.Unlock()
	if f := fences.of[chrome]; f != nil {
		return f, nil
	}
	f, err := fence.NewPrivate(g.judge(), session, chrome)
	if err != nil {
		return nil, err
	}
	if fences.of == nil {
		fences.of = map[*private.Chrome]*privateChrome{}
	}
	fenced := &privateChrome{chrome: chrome, fence: f, files: &hidden.PrivateGuard{Chrome: chrome.Conn, Admit: func(address string) error {
		err := g.checkAddress(session, address)
		if err != nil {
			g.record(inPrivate(activity.Blocked(session, 0, address, err.Error())))
		}
		return err
	}}}
	fences.of[chrome] = fenced
	life, end := context.WithCancel(context.Background())
	fenced.changes = changes.NewPrivate(life, g.changesHost(), session, chrome.Conn)
	go f.Serve(life)
	go func() {
		<-chrome.Done()
		end()
		fences.mu.Lock()
		defer fences.mu.Unlock()
		delete(fences.of, chrome)
	}()
	return fenced, nil
}

// fence is that of the Chrome that a call is for.
func (r *request) fence() *fence.Fence {
	if r.twin != nil {
		return r.twin.fence.Fence
	}
	return r.c.fence.Fence
}

// withinFence carries a call out if the site rules let it. Only a call that must wait for the person is put aside.
func (r *request) withinFence(do func(*request) (any, error)) (any, error) {
	wanted, err := r.destination()
	if err != nil {
		return nil, err
	}
	f, ctx := r.fence(), r.c.ctx
	if why := r.getsPastFence(); why != "" && f.Decide(wanted).Access != access.Closed {
		return nil, r.refusal(why)
	} else if wanted.URL == "" {
		return do(r)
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
		return do(r)
	}
	if f.Decide(wanted).Access == access.Ask && !wanted.Arrived {
		r.stale = true
		return r.later(admit)
	}
	return admit()
}

// destination is the address that a call would load, or else that of the page that it would use.
func (r *request) destination() (wanted fence.Request, err error) {
	wanted = fence.Request{Session: r.c.session, Tab: r.on.place.Tab, Private: r.twin != nil}
	switch {
	case slices.Contains(loadsAddress, r.method):
		var frame string
		_, err = r.read(cdp.Object{"url": &wanted.URL, "frameId": &frame})
		site, _ := web.SiteOf(wanted.URL)
		wanted.Part = r.method == "Page.navigate" && frame != "" && frame != r.on.target && site != web.Files
	case r.method == "Page.navigateToHistoryEntry":
		if r.twin == nil { // It may wait for Chrome.
			wanted.URL, err = r.historyEntry()
		}
	case r.usesPage():
		wanted.URL, wanted.Arrived = r.pageAddress(r.view), true
	}
	return wanted, err
}

// usesPage says whether a call works on the page that a fenced tab shows, and is no way out of it. A page that
// has just been closed to the session is sent away, but may ask "Leave site?" first.
func (r *request) usesPage() bool {
	return r.on.place.Kind == targets.Tab && r.rule.Effect != policy.Harmless &&
		!slices.Contains(loadsAddress, r.method) && !slices.Contains(leavesPage, r.method)
}

// pageAddress is the address of the page that a call's tab shows, or "" if no rule could close that.
func (r *request) pageAddress(v targets.View) string {
	tab := v.Tab(r.on.place.Tab)
	if address := v.BrowserPage(tab.Target); address != "" || r.c.sites().Empty() || web.IsBrowserPage(tab.URL) {
		return address
	}
	return tab.URL
}

// isClosedFrame says whether a DevTools session is with a frame that an extension has put in a page, such as a password manager's.
func (c *client) isClosedFrame(a *attachment, address string) bool {
	return a.frame && web.IsBrowserPage(address) && c.fence.Decide(fence.Request{Session: c.session, URL: address, Part: true}).Access != access.Open
}

// meetsClosedPage says whether a call is for a page that is being sent away.
func (r *request) meetsClosedPage(v targets.View) bool {
	if !r.usesPage() {
		return false
	}
	address := r.pageAddress(v)
	return address != "" && r.fence().Decide(fence.Request{Session: r.c.session, URL: address}).Access != access.Open
}

// awaitDeparture gives such a page a moment to go. A client may hear of the next one before the strip shows it,
// and Playwright never gets over a refusal of its first script in a page.
func (r *request) awaitDeparture() {
	if r.meetsClosedPage(r.view) {
		ctx, cancel := context.WithTimeout(r.c.ctx, departurePatience)
		defer cancel()
		r.c.index.View.Await(ctx, func(v targets.View) bool { return !r.meetsClosedPage(v) })
		r.prepare(r.c.view())
	}
}

// getsPastFence says why a call is one that the site rules could not be held to, if it is.
func (r *request) getsPastFence() (why string) {
	switch {
	case r.method == "Network.loadNetworkResource":
		if sites := r.c.sites(); len(sites.Deny())+len(sites.Ask()) > 0 {
			return "Chrome would follow its redirects past this session's site rules; use fetch in the page"
		}
	case r.twin == nil:
	case strings.HasPrefix(r.method, "Extensions."): // Even with no rules, since one may be added.
		return "an extension is bound by no site rule, and can read any file"
	case r.method == "Target.sendMessageToTarget", r.method == "Target.exposeDevToolsProtocol":
		if !r.c.sites().Empty() {
			return "it could lift this session's site rules"
		}
	}
	return ""
}

func (r *request) historyEntry() (address string, err error) {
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
func (r *request) dropIntercepted() {
	var id string
	if _, err := r.read(cdp.Object{"requestId": &id}); err != nil || r.method != "Fetch.continueRequest" {
		return
	}
	params := cdp.Object{"requestId": id, "errorReason": "BlockedByClient"}
	if r.twin == nil {
		r.c.chrome.Send(r.session, "Fetch.failRequest", params)
	} else {
		r.twin.Send(r.twin.sessionOf(r.on), "Fetch.failRequest", params)
	}
}
