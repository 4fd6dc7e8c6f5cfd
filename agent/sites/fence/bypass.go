package fence

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// bypass keeps a closed site's service worker from serving a session's tab. Such a worker gets a
// navigation before any network rule does, and its own requests look just like those for the person.
//
// Chrome can only bypass every worker in a tab, so that is done only while a closed site has one,
// or one on which writes wait.
type bypass struct {
	judge Judge
	index *targets.Index
	link  *link.Link

	scopes latest.Value[map[string]string] // of the profile's workers, by registration; nil until Chrome has said
	tabs   latest.Value[map[int]*guarded]

	relieved worker   // the last that was told of spared
	spared   []string // the sessions that have rules, and need no bypass
}

// guarded is our visit to a tab.
type guarded struct {
	target string
	visit  *link.Visit
	skips  bool
}

func (b *bypass) ready(tabs map[int]*guarded, tab int) bool { return tab == 0 || tabs[tab] != nil }

func (b *bypass) await(ctx context.Context, tab int) error {
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	if _, ready := b.tabs.Await(ctx, func(tabs map[int]*guarded) bool { return b.ready(tabs, tab) }); !ready {
		return fmt.Errorf("closed sites' service workers cannot be kept from tab %d, so nothing passes there: %w", tab, ctx.Err())
	}
	return nil
}

func (b *bypass) serve(ctx context.Context) {
	var connection sync.WaitGroup
	defer connection.Wait()
	connect := sync.OnceFunc(func() { connection.Go(func() { _ = link.Keep(ctx, b.link) }) }) // It logs each failure.
	for ctx.Err() == nil {
		rules, replanned := b.judge.Rules.Watch()
		v, changed := b.index.View.Watch()
		scopes, registered := b.scopes.Watch()
		sessions := map[string]bool{}
		for _, session := range v.Sessions() {
			if !rules.SitesOf(session).Empty() {
				sessions[session] = b.needed(session, scopes)
				connect()
			}
		}
		if v.Known() {
			b.follow(ctx, v, sessions)
			b.relieve(ctx, v.Extension, sessions)
		}
		select {
		case <-replanned:
		case <-changed:
		case <-registered:
		case <-ctx.Done():
		}
	}
}

func (b *bypass) needed(session string, scopes map[string]string) bool {
	for _, scope := range scopes {
		if web.IsBrowserPage(scope) {
			continue // An extension's worker, such as ours, serves no site.
		}
		if b.judge.Decide(Request{Session: session, URL: scope}).Access != access.Open || b.judge.Rules.Get().SitesOf(session).Confirms(scope) {
			return true
		}
	}
	return scopes == nil
}

// follow visits the tabs of some sessions, and has each bypass service workers if its session must.
func (b *bypass) follow(ctx context.Context, v targets.View, sessions map[string]bool) {
	before, now, news := b.tabs.Get(), map[int]*guarded{}, false
	for session, skip := range sessions {
		for _, tab := range v.Tabs(session) {
			g := before[tab.ID]
			if g == nil || g.target != tab.Target || g.visit.Context().Err() != nil {
				if g = b.visit(ctx, tab.Target); g == nil {
					continue
				}
			}
			news = g.set(skip) || news
			now[tab.ID] = g
		}
	}
	if news {
		_ = b.link.Call(ctx, "Browser.getVersion", nil, nil) // By its answer Chrome has heard, even if a page is busy.
	}
	b.tabs.Set(now)
	for id, g := range before {
		if now[id] != g {
			g.visit.Leave()
		}
	}
	if len(now) == 0 && len(before) > 0 {
		b.scopes.Set(nil) // Nothing is left to hear of changes through.
	}
}

// relieve tells the extension that this is being done, and for whom it need not stand in while the
// agent is away. See extension/src/sites/bypass.js.
func (b *bypass) relieve(ctx context.Context, w worker, sessions map[string]bool) {
	spared := slices.DeleteFunc(slices.Sorted(maps.Keys(sessions)), func(session string) bool { return sessions[session] })
	if w == b.relieved && slices.Equal(spared, b.spared) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	if err := w.Do(ctx, nil, "bypassing", append([]string{}, spared...)); err != nil {
		slog.Debug("the extension was not told who bypasses service workers", "error", err)
		return
	}
	b.relieved, b.spared = w, spared
}

func (b *bypass) visit(ctx context.Context, target string) *guarded {
	visit, err := b.link.Visit(ctx, target, b.hear)
	if err != nil {
		slog.Debug("cannot keep service workers from a tab", "error", err)
		return nil
	}
	visit.Send("ServiceWorker.enable", nil)
	context.AfterFunc(visit.Context(), func() { b.scopes.Update(func(*map[string]string) {}) }) // The tab may need another.
	return &guarded{target: target, visit: visit}
}

// set says whether it has changed anything.
func (g *guarded) set(skip bool) bool {
	if skip == g.skips {
		return false
	}
	if g.skips = skip; skip {
		g.visit.Send("Network.enable", cdp.Object{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1})
	} else {
		defer g.visit.Send("Network.disable", nil)
	}
	g.visit.Send("Network.setBypassServiceWorker", cdp.Object{"bypass": skip})
	return true
}

func (b *bypass) hear(m cdp.Message) {
	if m.Method != "ServiceWorker.workerRegistrationUpdated" {
		return
	}
	event := cdp.Params[struct {
		Registrations []struct {
			RegistrationID, ScopeURL string
			IsDeleted                bool
		}
	}](m)
	b.scopes.Update(func(scopes *map[string]string) {
		next := map[string]string{}
		maps.Copy(next, *scopes)
		for _, r := range event.Registrations {
			if next[r.RegistrationID] = r.ScopeURL; r.IsDeleted {
				delete(next, r.RegistrationID)
			}
		}
		*scopes = next
	})
}
