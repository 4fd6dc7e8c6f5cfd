package agent

import (
	"context"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser/logout"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/activity"
)

// personAway is how long there must have been no input for Chrome to be restarted for an update.
const personAway = 10 * time.Minute

// wireBrowser keeps Chrome running, and tells the record and the extension what happens in it.
func (a *agent) wireBrowser() {
	loggingOut := &logout.Watch{}
	a.browser.HoldOff = loggingOut.UnderWay
	// New tabs are recorded ahead of the gateway, which records their first pages.
	isOpening := func(e activity.Event) bool { return e.Kind == "opened" }
	a.browser.BeforeStrip = func(before, after model.Strip) {
		a.asks.Lender.GrantHandovers(before, after)
		a.feed.Record(slices.DeleteFunc(activity.Changes(before, after), func(e activity.Event) bool { return !isOpening(e) })...)
	}
	a.browser.OnStrip = func(before, after model.Strip) {
		a.feed.Record(slices.DeleteFunc(activity.Changes(before, after), isOpening)...)
	}
	a.doctor.Parts = append(a.doctor.Parts, health.Manual(a.links.Problems))
	api.Perform(&a.mux, func(_ context.Context, r api.OwnWindow) error {
		defer a.settings.Reload()
		return a.Home.SetOwnWindow(r.On)
	})

	nobodyAtWork := func() bool { return a.board.Now().Idle() && (a.browser.Headless || personIsAway()) }
	extension := &server.Extension{Board: a.board, Rules: &a.rules, Mux: &a.mux}
	a.run(a.browser.Serve, loggingOut.Serve, extension.Serve, func(ctx context.Context) { a.browser.FollowUpdates(ctx, nobodyAtWork) })
	publish(a, &a.browser.Snapshot)
	publish(a, &a.links.Failing)
}

// personIsAway is false on a desktop that cannot tell.
func personIsAway() bool {
	idle, err := desktop.Shared().Idle()
	return err == nil && idle >= personAway
}
