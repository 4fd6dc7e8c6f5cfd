package agent

import (
	"context"
	"errors"
	"iter"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/home/config"
	"tabwarden/agent/record/activity"
)

func TestAWatcherGetsASnapshotThenUpdates(t *testing.T) {
	life, end := context.WithTimeout(t.Context(), scripted.Patience)
	defer end()
	a := newAgent(life, Options{Home: config.Home(t.TempDir())}, false)
	defer a.closeActivity()
	socket, _ := a.Home.Socket()
	listener, err := api.Listen(socket)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = api.Serve(life, listener, &a.mux, a.board) }()
	a.feed.Record(activity.Refusal("shop", "Too.early", ""))

	next, stop := iter.Pull2(api.Client(socket).Watch(t.Context(), api.Watch{Chat: "shop", Downloads: "/out"}))
	if first, err, _ := next(); err != nil || first.Events != nil || len(first.Status.Sessions) != 1 || first.Status.Sessions[0].Chats != 1 || a.board.Chats.DownloadFolder("shop") != "/out" {
		t.Fatalf("the snapshot: %+v, %v", first, err)
	}
	if err := api.Send(life, &a.mux, api.Pause{}); err != nil {
		t.Fatal(err)
	}
	a.feed.Record(activity.Refusal("shop", "Browser.crash", "no"))
	var update api.Update
	for update.Events == nil && err == nil {
		update, err, _ = next()
	}
	if err != nil || !update.Status.Paused || len(update.Events) != 1 || update.Events[0].Method != "Browser.crash" {
		t.Fatalf("the update: %+v, %v", update, err)
	}
	stop()
	scripted.Eventually(t, "the chat to be unlisted", func() bool { return len(a.board.Now().Sessions) == 0 })

	for _, err = range api.Client(socket).Watch(t.Context(), api.Watch{}) {
		end()
	}
	if !errors.Is(err, api.ErrUnreachable) {
		t.Errorf("when the agent ended: %v", err)
	}
}
