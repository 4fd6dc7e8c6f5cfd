package api

import (
	"context"
	"iter"

	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
)

// Watch says who is watching.
type Watch struct {
	// Chat is the session that the watcher is a live chat of, if any. It is listed in the status
	// for as long as the watch lasts.
	Chat string `json:"chat,omitempty"`
	// Profile is the one that the chat has asked for, if any. A chat gets the status as it is in its own.
	Profile string `json:"profile,omitempty"`
	// Folder is the folder that the chat works in.
	Folder string `json:"folder,omitempty"`
	// Downloads is the folder for the downloads of that session's clients that name none themselves.
	Downloads string `json:"downloads,omitempty"`
	// Standings asks for those in each update.
	Standings bool `json:"standings,omitempty"`
}

// Update is the status at one moment, and the activity since the update before it. A slow watcher
// skips to the latest status.
type Update struct {
	Status model.Status     `json:"status"`
	Events []activity.Event `json:"events,omitempty"`

	Standings []model.Standing `json:"standings,omitempty"`

	// For a chat: its session's tabs, and the one that it last worked in, even if that has gone.
	Tabs     []model.Tab `json:"tabs,omitempty"`
	LastUsed int         `json:"last_used,omitempty"`
}

// Watcher has the agent's status.
type Watcher interface {
	Status(ctx context.Context) (model.Status, error)
	// Watch yields a snapshot, then an update after each change, until ctx ends or with an error last.
	Watch(ctx context.Context, watch Watch) iter.Seq2[Update, error]
}

// Watch yields a snapshot, then an update after each change. It ends with ErrUnreachable when the agent does.
func (c Client) Watch(ctx context.Context, watch Watch) iter.Seq2[Update, error] {
	return Follow[Update](ctx, c, "watch", watch)
}
