package menu

import (
	"context"
	"log/slog"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

// AnnounceAsks shows a notification for each ask for as long as that waits, until ctx ends.
func AnnounceAsks(ctx context.Context, agent api.Agent) {
	shown := map[int]context.CancelFunc{}
	for update, err := range agent.Watch(ctx, api.Watch{}) {
		if err != nil {
			return
		}
		for id, withdraw := range shown {
			if !slices.ContainsFunc(update.Status.Asks, func(ask model.Ask) bool { return ask.ID == id }) {
				withdraw()
				delete(shown, id)
			}
		}
		for _, ask := range update.Status.Asks {
			if shown[ask.ID] == nil {
				var waiting context.Context
				waiting, shown[ask.ID] = context.WithCancel(ctx)
				go announce(waiting, agent, ask)
			}
		}
	}
}

// announce tells the person of an ask. Only a button that says so is a yes for a site.
func announce(ctx context.Context, agent api.Caller, ask model.Ask) {
	do := func(request api.Request) func() {
		return func() {
			if err := api.Send(context.WithoutCancel(ctx), agent, request); err != nil {
				slog.Warn("a notification's action failed", "verb", api.VerbOf(request), "error", err)
			}
		}
	}
	var err error
	show := do(api.Show{Session: ask.Session, Ask: ask.ID})
	switch {
	case ask.Site == "":
		err = Notify(ctx, ask.Session+" needs you", ask.Message, show)
	case ask.Write != nil:
		err = Notify(ctx, ask.Session+" asks to change something on "+ask.Site, ask.Write.String(), do(api.OpenDashboard{}),
			Button{onceLabel, do(api.Done{Ask: ask.ID})}, Button{RefuseLabel, do(api.Done{Ask: ask.ID, No: true})})
	default:
		err = Notify(ctx, ask.Session+" asks to use "+ask.Site, "It would be signed in as you. You can also answer in tabwarden's menu or toolbar button.",
			show, Button{AllowLabel, do(api.Done{Ask: ask.ID})}, Button{RefuseLabel, do(api.Done{Ask: ask.ID, No: true})})
	}
	if err != nil && ctx.Err() == nil {
		slog.Info("an ask has no desktop notification", "because", err)
	}
}
