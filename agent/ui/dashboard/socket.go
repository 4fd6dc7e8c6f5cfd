package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tabwarden/agent/api"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/plain"
)

const (
	maxPages = 16

	keyTimeout   = 10 * time.Second
	writeTimeout = 30 * time.Second
	beatEvery    = 5 * time.Second        // so that a page can tell a quiet agent from one that is away
	titlesEvery  = 2 * time.Second        // The extension does not report a new title by itself.
	stateRest    = 100 * time.Millisecond // between two states, however busy the sessions are

	// The reasons for closing that page/agent.js knows.
	statusCutOff  websocket.StatusCode = 4000 // the page has heard nothing for a while, and will be back
	statusNoKey   websocket.StatusCode = 4401
	statusTooMany websocket.StatusCode = 4429
)

// message is what a page sends, after its key.
type message struct {
	Type    string
	View    view         // watch
	Session string       // take
	Again   bool         // take: it goes on with a take-over that was cut off, which must not have been ended since
	Tab     string       // enter
	Input   viewer.Input // input
	Serial  int          // input: if it is not 0, the page is told when the tab has had it
	Yes     bool         // answer
	Text    string       // answer
}

// state is what the page shows. Of the person's tabs it has only the count in the status.
type state struct {
	Machine string       `json:"machine"`
	Zone    zone         `json:"zone"`
	Status  model.Status `json:"status"`
	Tabs    []shownTab   `json:"tabs"`
}

type shownTab struct {
	Profile  string `json:"profile,omitempty"`
	Target   string `json:"target"` // names it in messages, as a private tab has no id
	ID       int    `json:"id"`
	Session  string `json:"session"`
	Title    string `json:"title"`
	URL      string `json:"url"`
	Private  bool   `json:"private"`
	Unloaded bool   `json:"unloaded"`
	Current  bool   `json:"current"`
}

// connection is one open page.
type connection struct {
	*Server
	socket *websocket.Conn
	end    context.CancelFunc
	tasks  sync.WaitGroup

	tabs     latest.Value[map[string]model.Tab] // by target
	pictures pictures
	takeOver *takeOver // only the reader uses it
}

func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has said why.
	}
	defer socket.CloseNow() //nolint:errcheck // It may be closed already.
	ctx, end := context.WithCancel(r.Context())
	defer end()
	key := readKey(ctx, socket)
	if !s.opens(key) {
		_ = socket.Close(statusNoKey, errNoKey.Error())
		return
	}
	defer s.pages.Add(-1)
	if s.pages.Add(1) > maxPages {
		_ = socket.Close(statusTooMany, fmt.Sprintf("%d dashboards are open, which is the limit", maxPages))
		return
	}
	socket.SetReadLimit(maxRequest)
	c := &connection{Server: s, socket: socket, end: end}
	defer c.tasks.Wait()
	defer end()
	for _, task := range []func(context.Context){
		c.sendStates, c.sendBeats, c.refreshTitles, c.film, c.sendPictures,
		func(ctx context.Context) { s.awaitRevoking(ctx, key) },
	} {
		c.tasks.Go(func() {
			defer end()
			task(ctx)
		})
	}
	c.read(ctx)
}

// readKey takes the key from the first message, as a page can set no header on a WebSocket.
func readKey(ctx context.Context, socket *websocket.Conn) string {
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	_, key, _ := socket.Read(ctx)
	return string(key)
}

func (c *connection) read(ctx context.Context) {
	for {
		var m message
		if err := wsjson.Read(ctx, c.socket, &m); err != nil {
			// A page that is closed or reloaded says so.
			if status := websocket.CloseStatus(err); status != -1 && status != statusCutOff {
				c.takeOver.finish(errPageLeft)
			}
			return
		}
		switch m.Type {
		case "watch":
			c.pictures.wanted.Set(m.View)
		case "drawn":
			c.pictures.drawn()
		case "take":
			c.take(ctx, m.Session, m.Again)
		case "enter":
			c.enterTab(m.Tab)
		case "input":
			c.takeOver.give(m)
		case "answer":
			c.takeOver.answer(m.Yes, m.Text)
		case "hand-back":
			c.handBack(ctx)
		}
	}
}

func (c *connection) write(ctx context.Context, kind websocket.MessageType, data []byte) {
	// The library drops the whole connection when the context of a write ends.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if c.socket.Write(ctx, kind, data) != nil {
		c.end()
	}
}

func encode(kind string, value any) []byte {
	data, _ := json.Marshal(map[string]any{"type": kind, "value": value}) // Our own values always have a JSON form.
	return data
}

func (c *connection) send(ctx context.Context, kind string, value any) {
	c.write(ctx, websocket.MessageText, encode(kind, value))
}

func (c *connection) sendStates(ctx context.Context) {
	var last []byte
	for update, err := range c.Agent.Watch(ctx, api.Watch{}) {
		if err != nil {
			return
		}
		now := state{Machine: c.Machine, Zone: localZone(), Status: update.Status, Tabs: []shownTab{}}
		now.Status.Agent.Goroutines = 0 // Each update would be news.
		tabs := map[string]model.Tab{}
		for _, tab := range c.Agent.SessionTabs(ctx) {
			if tab.Session() != "" && tab.Target != "" {
				tabs[tab.Target], now.Tabs = tab.Tab, append(now.Tabs, show(tab))
			}
		}
		c.tabs.Set(tabs)
		if next := encode("state", now); !bytes.Equal(next, last) {
			last = next
			c.write(ctx, websocket.MessageText, next)
		}
		sleep(ctx, stateRest)
	}
}

func show(tab Tab) shownTab {
	return shownTab{
		Target: tab.Target, ID: tab.ID, Session: tab.Session(), Profile: tab.Profile,
		Title: plain.Line(plain.Title(tab.Title), 200), URL: plain.Line(plain.Address(tab.URL), 300),
		Private: tab.Origin == model.Private, Unloaded: tab.Unloaded, Current: tab.Current,
	}
}

func (c *connection) sendBeats(ctx context.Context) {
	for sleep(ctx, beatEvery) {
		c.send(ctx, "beat", nil)
	}
}

// refreshTitles has the agent read the strip while tabs are on screen. Each reading is an update.
func (c *connection) refreshTitles(ctx context.Context) {
	for sleep(ctx, titlesEvery) {
		if wanted := c.pictures.wanted.Get(); len(wanted.Small)+len(wanted.Large) > 0 {
			_ = api.Send(ctx, c.Agent, api.List{}) // The status says why, if it cannot.
		}
	}
}

// sleep says whether it has slept for all of the time.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}
