package targets

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"tabwarden/agent/model/web"
	"tabwarden/chrome/cdp"
)

// A site's service workers and shared workers serve every tab that uses the site. They are a
// session's only while all of those tabs are.

// SiteWorkerTypes are the types of target that belong to a site, and not to a tab.
var SiteWorkerTypes = []string{"service_worker", "shared_worker"}

// SiteWorker is a worker of a site that one session alone is using.
type SiteWorker struct {
	Target, Type, Site, Session string
}

// census is every page, frame and site's worker of Chrome, the person's included.
type census struct {
	whole    bool
	targets  map[string]counted
	arrivals []arrival
}

type counted struct {
	cdp.Target
	site        string
	browserPage bool
}

// arrival is a navigation under way. Its request passes through the site's worker before any target shows it.
type arrival struct {
	Tab int    `json:"tab"`
	URL string `json:"url"`
}

// webHost finds the host in an address that Chrome has written. Package url refuses some of those.
var webHost = regexp.MustCompile(`^(?:blob:|filesystem:)?https?://(?:[^/]*@)?(\[[^]]*]|[^:/]*)`)

// siteOf is the part of an address by which Chrome sorts frames into processes, or "". Within one
// site a frame is no target, so nothing finer can be told apart.
func siteOf(address string) string {
	found := webHost.FindStringSubmatch(address)
	if found == nil {
		return ""
	}
	host := strings.TrimSuffix(found[1], ".")
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(strings.Trim(host, "[]")) == nil {
		return site
	}
	return host
}

func (c census) workers(v View) map[string]SiteWorker {
	if !v.Known() || !c.whole {
		return nil
	}
	workers := map[string]SiteWorker{}
	for id, worker := range c.targets {
		if slices.Contains(SiteWorkerTypes, worker.Type) {
			if session := c.soleUser(v, worker); session != "" {
				workers[id] = SiteWorker{Target: id, Type: worker.Type, Site: worker.site, Session: session}
			}
		}
	}
	return workers
}

func (c census) browserPages() map[string]string {
	pages := map[string]string{}
	for id, target := range c.targets {
		if target.browserPage && !slices.Contains(SiteWorkerTypes, target.Type) {
			pages[id] = target.URL
		}
	}
	return pages
}

// soleUser names the session that owns every tab that uses a worker's site, or "".
func (c census) soleUser(v View, worker counted) string {
	if worker.site == "" || worker.Context != v.Extension.BrowserContext() {
		return ""
	}
	var users []string
	for _, user := range c.targets {
		if user.site == worker.site && user.Context == worker.Context && !slices.Contains(SiteWorkerTypes, user.Type) {
			for user.Type == "iframe" {
				user = c.targets[parentOf(user.Target)]
			}
			users = append(users, v.Owner(v.PlaceOf(user.ID)))
		}
	}
	for _, arriving := range c.arrivals {
		if siteOf(arriving.URL) == worker.site {
			users = append(users, v.Owner(InTab(arriving.Tab)))
		}
	}
	users = slices.Compact(users)
	if len(users) != 1 {
		return ""
	}
	return users[0]
}

// startCensus has Chrome report every target. No worker is anyone's until it has reported them all.
func (x *Index) startCensus(ctx context.Context, conn *cdp.Conn) error {
	filter := Only(append([]string{"page", "iframe"}, SiteWorkerTypes...)...)
	err := conn.Call(ctx, "", "Target.setDiscoverTargets", cdp.Object{"discover": true, "filter": filter}, nil)
	x.recount(func(c *census) bool { c.whole = err == nil; return true })
	return err
}

func (x *Index) endCensus() {
	x.recount(func(c *census) bool { c.whole, c.targets = false, map[string]counted{}; return true })
}

func (x *Index) noteTarget(_ *cdp.Conn, m cdp.Message) {
	event := cdp.Params[struct {
		TargetID   string
		TargetInfo cdp.Target
	}](m)
	id := cmp.Or(event.TargetID, event.TargetInfo.ID)
	if event.TargetInfo.Type == "page" || m.Method == "Target.targetDestroyed" {
		x.notePage(id, event.TargetInfo.URL)
	}
	switch m.Method {
	case "Target.targetCreated", "Target.targetInfoChanged":
		now := counted{event.TargetInfo, siteOf(event.TargetInfo.URL), web.IsBrowserPage(event.TargetInfo.URL)}
		x.recount(func(c *census) bool {
			before, known := c.targets[id]
			c.targets[id] = now
			return !known || before.site != now.site || before.browserPage != now.browserPage
		})
	case "Target.targetDestroyed":
		x.recount(func(c *census) bool { delete(c.targets, id); return true })
	}
}

// recount edits the census, and publishes a new view if that changes it.
func (x *Index) recount(edit func(*census) (matters bool)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !edit(&x.census) {
		return
	}
	v := x.View.Get()
	workers, browserPages := x.census.workers(v), x.census.browserPages()
	if !maps.Equal(workers, v.workers) || v.Known() && !maps.Equal(browserPages, v.browserPages) {
		v.workers, v.browserPages = workers, browserPages
		x.View.Set(v)
	}
}

// followArrivals has each of the extension's workers tell which tabs are on their way to which sites.
func (x *Index) followArrivals(ctx context.Context) {
	for extension := x.Known(ctx).Extension; ctx.Err() == nil; extension = x.Known(ctx).Extension {
		extension.Listen("arrivals", func(told json.RawMessage) {
			x.recount(func(c *census) bool {
				c.arrivals = nil
				return json.Unmarshal(told, &c.arrivals) == nil
			})
		})
		if err := extension.Do(ctx, nil, "arrivals"); err != nil {
			slog.Debug("the extension did not list the navigations under way", "because", err)
		}
		x.View.Await(ctx, func(v View) bool { return v.Extension != extension })
	}
}
