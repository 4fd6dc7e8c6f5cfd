package gateway

import (
	"context"
	"fmt"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/fence"
	"tabwarden/agent/sites/hidden"
)

func (g *Gateway) judge() fence.Judge {
	return fence.Judge{Rules: &g.rules, Ask: g.AskSite, Confirm: g.AskWrite, Record: g.record, OnProblem: func() { g.FenceFaults.Set(struct{}{}) }}
}

// judgeBeside is the judge in a Chrome whose clicks are followed.
func (g *Gateway) judgeBeside(clicks *changes.Tracker) fence.Judge {
	judge := g.judge()
	judge.CauseOf = func(ctx context.Context, session, page string) (cause fence.Cause) {
		cause.Label, cause.Passwords, cause.Picture = clicks.Last(ctx, session, page)
		return cause
	}
	return judge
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
	return g.privateChromes.isGate(address)
}

// ExpectPage is for a page that is opened for a session by no call of a client's. It fails if that is a
// hidden file or on a closed site, and may wait for the person's answer.
func (g *Gateway) ExpectPage(ctx context.Context, session, address string) error {
	if err := g.admitPage(ctx, session, address); err != nil {
		return err
	}
	if err := g.checkAddress(session, address); err != nil {
		g.record(activity.Blocked(session, 0, address, err.Error()))
		return err
	}
	if shared := g.shared.Get(); shared != nil && hidden.IsLocal(address) {
		return shared.files.Expect(ctx, session)
	}
	return nil
}
