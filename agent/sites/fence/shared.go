package fence

import (
	"context"
	"net/url"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
)

// Shared is the fence in the shared Chrome.
type Shared struct {
	*Fence
	chrome  *cdp.Conn
	index   *targets.Index
	bypass  *bypass
	senders *senders
}

// NewShared returns the fence of a Chrome. It must be served.
func NewShared(judge Judge, browser *chrome.Browser, index *targets.Index) (*Shared, error) {
	f, err := newFence(judge, false)
	if err != nil {
		return nil, err
	}
	s := &Shared{Fence: f, chrome: browser.Conn, index: index, senders: &senders{index: index, judge: f.Judge}}
	s.bypass = &bypass{judge: f.Judge, index: index, link: &link.Link{Name: "bypassing service workers", Chrome: browser.Conn}}
	f.writes.chrome, f.writes.open, f.writes.senderOf = browser.Conn, browser.OpenLasting, s.senders.of
	return s, nil
}

func (*Shared) String() string { return "the site rules" }

// Serve gives each of the extension's workers the rules, until ctx ends.
func (s *Shared) Serve(ctx context.Context) error {
	defer s.tasks.Wait()
	s.tasks.Go(func() { s.serveGate(ctx) })
	s.tasks.Go(func() { s.bypass.serve(ctx) })
	s.tasks.Go(func() { s.senders.serve(ctx) })
	for ctx.Err() == nil {
		extension := s.index.Known(ctx).Extension
		if extension == nil {
			break
		}
		current, replaced := context.WithCancel(ctx)
		s.tasks.Go(func() {
			defer replaced()
			s.index.View.Await(current, func(v targets.View) bool { return v.Extension != extension })
		})
		s.fail(current, s.keep(current, ctx, extension))
		replaced()
	}
	return ctx.Err()
}

// Ready says whether a session's calls may pass in a tab, or with 0 outside any: it has no rules, or they are in force.
func (s *Shared) Ready(session string, tab int) bool {
	return s.Rules.Get().SitesOf(session).Empty() || s.inForce() && s.bypass.ready(s.bypass.tabs.Get(), tab)
}

// SkipsWorkers says whether a session's tabs must do without service workers.
func (s *Shared) SkipsWorkers(session string) bool {
	return !s.Rules.Get().SitesOf(session).Empty() && s.bypass.needed(session, s.bypass.scopes.Get())
}

// Detour sends a link straight to the gate if a closed site's service worker might get to it first.
// It returns the gate's origin and what to put before the link's address, or nothing.
func (s *Shared) Detour(session, origin string) (by, prefix string) {
	if !s.SkipsWorkers(session) || s.Decide(Request{Session: session, URL: origin}).Access == access.Open {
		return "", ""
	}
	return s.gate.origin, s.gate.address + url.PathEscape(session) + "?"
}

// Await waits until Ready.
func (s *Shared) Await(ctx context.Context, session string, tab int) error {
	if s.Ready(session, tab) {
		return nil
	}
	if err := s.await(ctx); err != nil {
		return err
	}
	return s.bypass.await(ctx, tab)
}
