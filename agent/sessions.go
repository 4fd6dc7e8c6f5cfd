package agent

import (
	"context"

	"tabwarden/agent/api/server"
	"tabwarden/agent/chat"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/gate0/lease"
	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/hidden"
)

// wireSessions lets clients in, and adds the verbs about sessions and their tabs.
func (a *agent) wireSessions(life context.Context) {
	a.tabs = &server.Tabs{Browser: a.browser, Gateway: a.gateway, Rules: &a.rules, Asks: a.asks, Feed: &a.feed}
	person := &desktop.Person{Desktop: desktop.Shared}
	gate := &lease.Server{Person: person, Browser: a.browser, OpenTab: a.tabs.Open}
	tidier := &server.Tidier{
		Settings: a.settings, Browser: a.browser, Status: a.board.Now, Person: person,
		InChat: chat.Names(a.Home.Path(config.ChatsDir)).Held, InGate: gate.Table.Uses,
	}
	gate.OnUse, person.Visited = tidier.Use, tidier.Visit
	a.tidier = tidier
	a.run(func(ctx context.Context) {
		for seen := range a.browser.Snapshot.Follow(ctx) {
			person.See(seen.Strip)
		}
	})

	g := a.gateway
	g.OnClients = func(session string) {
		tidier.Touch(session)
		a.feed.Changed()
	}
	g.OnWork, g.OnActivity, g.DownloadFolder, g.AskSite = tidier.Use, a.feed.Record, a.board.Chats.DownloadFolder, a.asks.Lender.Desk.Ask
	g.ChatFolders, g.AskWrite = a.board.Chats.Folders, a.asks.Lender.Confirm
	// Clicks and writes go past the feed, whose followers would each look at the status again.
	g.Changes = changes.Host{Record: a.feed.Recorder.Record, Keep: a.feed.Recorder.Keep, Pictures: func() bool {
		return a.settings.Current.Get().Config.Activity.KeepsPictures()
	}}
	g.Hidden = func() hidden.Folders {
		const profile = "Chrome's profile" // both as it is set, and as Chrome was last seen with it
		return hidden.Folders{
			{Path: a.settings.Current.Get().Config.Chrome.Profile, What: profile},
			{Path: a.browser.Snapshot.Get().Config.Chrome.Profile, What: profile},
			{Path: string(a.Home), What: "tabwarden's home"},
		}
	}
	a.usePrivateChromes(life)
	a.gatewayPort.Handle = g.Serve

	a.tabs.Handle(&a.mux)
	a.asks.Handle(&a.mux)
	tidier.Handle(&a.mux)
	gate.Handle(life, &a.mux)
	server.HandlePauses(&a.mux, a.settings, a.board.Now)
	a.run(tidier.Serve, func(ctx context.Context) { a.asks.Lender.Serve(ctx, a.board.Now) })
	publish(a, &a.gatewayPort.State)
	publish(a, &g.Mover.Refusal)
	publish(a, &g.FenceFaults)
}
