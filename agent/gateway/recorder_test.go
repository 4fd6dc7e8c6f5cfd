package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"tabwarden/agent/owner"
	"tabwarden/chrome/cdp"
)

// recorder stands where Chrome and the extension would, and notes what reaches them. It shows what
// the gateway sends, and nothing about what Chrome would do with it.
type recorder struct {
	address string

	mu     sync.Mutex
	sent   [][]byte
	opened []string
}

const (
	recordedPath = "/recorded"
	unanswered   = "IO.read"
)

// recordedTargets are session "ours"'s page and frame, another session's, and the person's page.
var recordedTargets = map[string]cdp.Target{
	"OWN":           {ID: "OWN", Type: "page"},
	"OWN-FRAME":     {ID: "OWN-FRAME", Type: "iframe", Parent: "OWN"},
	"FOREIGN":       {ID: "FOREIGN", Type: "page"},
	"FOREIGN-FRAME": {ID: "FOREIGN-FRAME", Type: "iframe", Parent: "FOREIGN"},
	"PERSON":        {ID: "PERSON", Type: "page"},
}

func recordedGateway(t testing.TB) (*Gateway, *recorder) {
	t.Helper()
	r := &recorder{}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.address = "ws://" + server.Listener.Addr().String()
	g := &Gateway{OnClients: func(string) {}, OnRefusal: func(_, _, _ string) {}}
	g.SetRules(Rules{Secret: "secret"})
	if err := g.SetChrome(t.Context(), r.address); err != nil {
		t.Fatal(err)
	}
	g.SetStrip(owner.Strip{Tabs: []owner.Tab{
		{ID: 1, Target: "OWN", Group: owner.Group{Title: owner.Title("ours"), Color: "yellow"}},
		{ID: 2, Target: "FOREIGN", Group: owner.Group{Title: owner.Title("theirs"), Color: "yellow"}},
		{ID: 3, Target: "PERSON"},
	}}, r)
	return g, r
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	socket, err := websocket.Accept(w, request, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	for {
		_, raw, err := socket.Read(context.Background())
		if err != nil {
			return
		}
		if request.URL.Path == recordedPath {
			r.mu.Lock()
			r.sent = append(r.sent, raw)
			r.mu.Unlock()
		}
		if reply := blandReply(raw); reply != nil {
			_ = socket.Write(context.Background(), websocket.MessageText, reply)
		}
	}
}

func blandReply(raw []byte) []byte {
	var m struct {
		ID     int
		Method string
		Params struct{ TargetID string }
	}
	_ = json.Unmarshal(raw, &m)
	result := cdp.Object{}
	switch m.Method {
	case unanswered:
		return nil
	case "Target.getTargetInfo":
		result["targetInfo"] = recordedTargets[m.Params.TargetID]
	}
	return fmt.Appendf(nil, `{"id":%d,"result":%s}`, m.ID, encode(result))
}

func (r *recorder) Open(_ context.Context, _, url string) (owner.Tab, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opened = append(r.opened, url)
	return owner.Tab{ID: 1, Target: "OWN"}, nil
}

func (*recorder) Load(context.Context, int) error          { return nil }
func (*recorder) Anchor(context.Context, int) error        { return nil }
func (*recorder) GiveFrontBack(context.Context, int) error { return nil }

// relay gives one message to a new client of session "ours". It returns what that client then sent
// to Chrome, and the addresses that it had the extension open.
type relay func(t *testing.T, message []byte) (sent [][]byte, opened []string)

// newRelay's clients have DevTools sessions on the browser, on their own tab, and on one they have lost.
func newRelay(t testing.TB, rules Rules) relay {
	g, r := recordedGateway(t)
	g.SetRules(rules)
	conn, err := cdp.Dial(t.Context(), r.address+recordedPath, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return func(t *testing.T, message []byte) (sent [][]byte, opened []string) {
		c := newClient(t.Context(), g, "ours")
		defer c.hangUp()
		c.chrome, c.keeper = conn, g.view.Get().keeper
		for id, tab := range map[string]int{"browser": 0, "own": 1, "foreign": 2} {
			c.attachments[id] = &attachment{id: id, parent: c.attachments[""], tab: tab}
		}
		c.fromClient(message)
		c.tasks.Wait()
		if err := conn.Call(t.Context(), "", "Recorder.flush", nil, nil); err != nil {
			t.Fatal(err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		sent, opened = r.sent[:len(r.sent)-1], r.opened
		r.sent, r.opened = nil, nil
		return sent, opened
	}
}
