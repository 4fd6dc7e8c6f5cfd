package agent

import (
	"context"
	"slices"

	"tabwarden/agent/api/server"
	"tabwarden/agent/chat"
	"tabwarden/agent/desk/changes"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/gate0/lease"
	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/hidden"
)

// wireSessions lets clients in, and adds the verbs about sessions and their tabs.
func (a *agent) wireSessions(p *profile) {
	p.Tabs = &server.Tabs{Browser: p.Browser, Gateway: p.Gateway, Rules: &a.rules, Asks: a.asks, Feed: &a.feed}
	person := &desktop.Person{Desktop: desktop.Shared}
	gate := &lease.Server{Home: a.Home, Profile: p.Name, Table: &a.gates, Person: person, Browser: p.Browser, OpenTab: p.Tabs.Open}
	tidier := &server.Tidier{
		Settings: p.Browser.Settings, Browser: p.Browser, Status: a.board.Now, Person: person,
		InChat: chat.Names(a.Home.Path(config.ChatsDir)).Held, InGate: gate.Table.Uses,
	}
	gate.OnUse, person.Visited = tidier.Use, tidier.Visit
	p.run(func(ctx context.Context) {
		for seen := range p.Browser.Snapshot.Follow(ctx) {
			person.See(seen.Strip)
		}
	})

	g := p.Gateway
	g.OnClients = func(session string) {
		tidier.Touch(session)
		a.feed.Changed()
	}
	g.OnWork, g.OnActivity, g.DownloadFolder, g.AskSite = tidier.Use, a.feed.Record, a.board.Chats.DownloadFolder, a.asks.Lender.Desk.Ask
	g.Hidden, g.ChatFolders, g.AskWrite = a.hiddenFolders, a.board.Chats.Folders, a.asks.Lender.Confirm
	// Clicks and writes go past the feed, whose followers would each look at the status again.
	g.Changes = changes.Host{Record: a.feed.Recorder.Record, Keep: a.feed.Recorder.Keep, Pictures: func() bool {
		return a.settings.Current.Get().Config.Activity.KeepsPictures()
	}}
	a.usePrivateChromes(g)

	p.Tabs.Handle(&p.Mux)
	tidier.Handle(&p.Mux)
	gate.Handle(a.life, &p.Mux)
	p.run(tidier.Serve)
	publish(p, &g.Mover.Refusal)
	publish(p, &g.FenceFaults)
}

// hiddenFolders has every profile's folder, for every session. A named one may be a link to outside the home.
func (a *agent) hiddenFolders() (folders hidden.Folders) {
	const what = "Chrome's profile" // both as it is set, and as Chrome was last seen with it
	for _, p := range a.profiles.All() {
		folders = slices.Concat(folders,
			hidden.WithCopies(p.Browser.Settings.Current.Get().Config.Chrome.Profile, what),
			hidden.WithCopies(p.Browser.Snapshot.Get().Config.Chrome.Profile, what))
	}
	return append(folders, hidden.Folders{{Path: string(a.Home), What: "tabwarden's home"}}...)
}
