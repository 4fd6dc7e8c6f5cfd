package chat

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"sync"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/recent"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
)

const (
	recordsDir = config.ChatsDir + "/places"
	maxRecords = 1000
)

// record is what a chat needs to come back to its tabs.
type record struct {
	Version int                `json:"version"`
	Session string             `json:"session"`
	Places  map[string][]place `json:"places"` // by subagent, with "" for the chat itself
}

// identity is which chat the server works for, in which folder and as which session. A client may
// tell each only after the server has started.
type identity struct {
	Chat
	watch *latest.Value[api.Watch] // gets every change

	chat    string // the client's id of it, or ""
	session string
	hold    io.Closer // on that name
	folder  string
	settled bool               // the session no longer follows the folder
	places  map[string][]place // that a record had, until they are taken

	saving sync.Mutex // orders the writes of records
	saved  record
}

// begin chooses the first session.
func (id *identity) begin(chat, folder string) error {
	id.folder = folder
	err := id.become(chat)
	if err == nil && id.session == "" && id.Session != "" {
		err = id.share(id.Session)
	}
	if err != nil {
		return err
	}
	return id.useFolder(folder)
}

func (id *identity) useFolder(folder string) error {
	name := id.nameFor(folder)
	renamed := id.session == "" || !id.settled && name != id.nameFor(id.folder)
	id.folder = folder
	if renamed {
		return id.join(id.names().Take(name))
	}
	id.publish()
	return nil
}

// nameFor keeps a folder's chats in different profiles apart, since a session lives in one.
func (id *identity) nameFor(folder string) string {
	name := model.NameFrom(filepath.Base(folder))
	if id.Profile == "" || id.Profile == model.DefaultProfile {
		return name
	}
	return model.NameFrom(id.Profile + "-" + name)
}

// become takes up the session and the places of a chat that has browsed before. Another chat may
// have that session by now, and the two then share its group.
func (id *identity) become(chat string) error {
	if chat == id.chat {
		return nil
	}
	var stored record
	if err := config.ReadJSON(id.recordOf(chat), &stored); err != nil {
		id.Warn(fmt.Errorf("this chat starts with no tab: %w", err))
	}
	if model.CheckName(stored.Session) == nil {
		if err := id.share(stored.Session); err != nil {
			return err
		}
	}
	id.chat, id.places = chat, stored.Places
	return nil
}

func (id *identity) share(session string) error {
	id.settled = true
	if session == id.session {
		return nil
	}
	hold, err := id.names().Share(session)
	return id.join(session, hold, err)
}

func (id *identity) join(session string, hold io.Closer, err error) error {
	if err != nil {
		return err
	}
	id.release()
	id.session, id.hold = session, hold
	id.publish()
	id.Warn(fmt.Errorf("this chat is session %q", session))
	return nil
}

func (id *identity) release() {
	if id.hold != nil {
		_ = id.hold.Close()
	}
}

func (id *identity) publish() {
	id.watch.Set(api.Watch{Chat: id.session, Profile: id.Profile, Folder: id.folder, Downloads: outputFolder(id.Command, id.folder)})
}

// settle returns the session, which keeps its name from now on.
func (id *identity) settle() string {
	id.settled = true
	return id.session
}

func (id *identity) takePlaces() (places map[string][]place) {
	places, id.places = id.places, nil
	return places
}

func (id *identity) names() Names { return Names(id.Home.Path(config.ChatsDir)) }

// recordOf tells apart the servers of one chat, since a client may have several entries.
func (id *identity) recordOf(chat string) string {
	return recent.Folder(id.Home.Path(recordsDir)).File(fmt.Sprintf("%q %q %t %q", chat, id.Session, id.Private, id.Command) + id.Profile)
}

// save may be called from any goroutine.
func (id *identity) save(chat, session string, placesOf func(chat string) map[string][]place) error {
	id.saving.Lock()
	defer id.saving.Unlock()
	now := record{Version: 1, Session: session, Places: placesOf(chat)}
	if chat == "" || reflect.DeepEqual(now, id.saved) {
		return nil
	}
	id.saved = now
	return cmp.Or(recent.Folder(id.Home.Path(recordsDir)).MakeRoom(maxRecords), config.WriteJSON(id.recordOf(chat), now))
}
