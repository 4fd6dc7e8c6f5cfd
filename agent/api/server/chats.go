package server

import (
	"path/filepath"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
)

// Chats are the live chats. Each is listed for as long as it watches the status.
type Chats struct {
	Feed *activity.Feed

	live latest.Value[[]*api.Watch] // oldest first
}

func (c *Chats) list(chat *api.Watch) (unlist func()) {
	c.live.Update(func(live *[]*api.Watch) { *live = append(slices.Clip(*live), chat) })
	c.Feed.Changed()
	return func() {
		c.live.Update(func(live *[]*api.Watch) {
			*live = slices.DeleteFunc(slices.Clone(*live), func(other *api.Watch) bool { return other == chat })
		})
		c.Feed.Changed()
	}
}

// DownloadFolder is where a session's newest chat wants its downloads, or "".
func (c *Chats) DownloadFolder(session string) string {
	for _, chat := range slices.Backward(c.live.Get()) {
		if chat.Chat == session && filepath.IsAbs(chat.Downloads) {
			return chat.Downloads
		}
	}
	return ""
}

// Folders lists those in which a session's chats work and keep their output.
func (c *Chats) Folders(session string) (folders []string) {
	for _, chat := range c.live.Get() {
		if chat.Chat == session {
			folders = append(folders, chat.Folder, chat.Downloads)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}
