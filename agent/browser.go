package agent

import (
	"context"
	"slices"
	"time"

	"tabwarden/agent/api/server"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/activity"
)

// personAway is how long there must have been no input for Chrome to be restarted for an update.
const personAway = 10 * time.Minute

// wireBrowser keeps Chrome running, and tells the record and the extension what happens in it.
func (a *agent) wireBrowser(p *profile) {
	p.Browser.HoldOff = a.loggingOut.UnderWay
	// New tabs are recorded ahead of the gateway, which records their first pages.
	isOpening := func(e activity.Event) bool { return e.Kind == "opened" }
	p.Browser.BeforeStrip = func(before, after model.Strip) {
		p.Strip.Set(after)
		a.asks.Lender.GrantHandovers(before, after)
		a.feed.Record(slices.DeleteFunc(activity.Changes(before, after), func(e activity.Event) bool { return !isOpening(e) })...)
	}
	p.Browser.OnStrip = func(before, after model.Strip) {
		a.feed.Record(slices.DeleteFunc(activity.Changes(before, after), isOpening)...)
	}
	p.Parts = append(p.Parts, health.Manual(p.links.Problems))

	nobodyAtWork := func() bool { return a.board.Now().In(p.Name).Idle() && (p.Browser.Headless || personIsAway()) }
	extension := &server.Extension{Board: a.board, Profile: &p.Profile, Rules: &a.rules, Mux: &a.mux}
	p.run(p.Browser.Serve, extension.Serve, func(ctx context.Context) { p.Browser.FollowUpdates(ctx, nobodyAtWork) })
	if p.Browser.OnDemand {
		p.run(func(ctx context.Context) { p.CloseUnused(ctx, a.feed.NextChange) })
	}
	p.Handle()
	publish(p, &p.Browser.Snapshot)
	publish(p, &p.links.Failing)
}

// personIsAway is false on a desktop that cannot tell.
func personIsAway() bool {
	idle, err := desktop.Shared().Idle()
	return err == nil && idle >= personAway
}
