package dashboard

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tabwarden/agent/api"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/record/verdicts"
	"tabwarden/chrome/cdp"
)

// fakeAgent has a session "shop" with two tabs, and by mistake also lists one of the person's.
type fakeAgent struct {
	paused latest.Value[bool]
	done   latest.Value[[]string]
	opened latest.Value[[]string] // targets
	busy   latest.Value[bool]     // its pages answer no call
}

func (a *fakeAgent) Status(context.Context) (model.Status, error) {
	return model.Status{Sessions: []model.Session{{Name: "shop", Paused: a.paused.Get()}}}, nil
}

func (a *fakeAgent) Watch(ctx context.Context, _ api.Watch) iter.Seq2[api.Update, error] {
	return func(yield func(api.Update, error) bool) {
		for range a.paused.Follow(ctx) {
			if status, _ := a.Status(ctx); !yield(api.Update{Status: status}, nil) {
				return
			}
		}
	}
}

func (a *fakeAgent) Call(_ context.Context, request api.Message) (json.RawMessage, error) {
	header, _ := api.HeaderOf(request)
	a.done.Update(func(done *[]string) { *done = append(slices.Clip(*done), header.Verb) })
	if header.Is(api.TakeOver{}, api.HandBack{}) {
		a.paused.Set(header.Is(api.TakeOver{}))
	}
	return json.Marshal(api.Tabs{Tabs: []model.Tab{{Title: "Secret plans"}}})
}

func (a *fakeAgent) SessionTabs(context.Context) []Tab {
	group := model.Group{Title: model.Title("shop"), Color: "yellow"}
	return []Tab{
		{Tab: model.Tab{ID: 1, Target: "cart", Title: "Cart", URL: "https://shop.example/cart?token=hush", Group: group}},
		{Tab: model.Tab{ID: 2, Target: "pay", Group: group}},
		{Tab: model.Tab{ID: 3, Target: "mine", Title: "Secret plans"}},
	}
}

func (a *fakeAgent) Opener(tab model.Tab) viewer.Opener {
	return func(ctx context.Context, _ bool, _ func(cdp.Message)) (viewer.Page, error) {
		a.opened.Update(func(opened *[]string) { *opened = append(slices.Clip(*opened), tab.Target) })
		return blankPage{ctx, a}, nil
	}
}

type blankPage struct {
	ctx   context.Context
	agent *fakeAgent
}

func (p blankPage) Context() context.Context { return p.ctx }
func (blankPage) Send(string, any)           {}

func (p blankPage) Enter(context.Context, string) (viewer.Caller, error) { return p.Call, nil }

func (p blankPage) Call(string, any, any) error {
	p.agent.busy.Await(p.ctx, func(busy bool) bool { return !busy })
	return p.ctx.Err()
}

const testSecret = "the secret"

type rig struct {
	*testing.T
	ctx    context.Context
	server *Server
	agent  fakeAgent
	secret latest.Value[string]
	host   string
}

func newRig(t *testing.T) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	r := &rig{T: t, ctx: ctx}
	r.secret.Set(testSecret)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.ok(err)
	r.host = listener.Addr().String()
	folder := t.TempDir()
	r.server = &Server{
		Agent: &r.agent, Secret: r.secret.Watch,
		Activity: &activity.Log{Path: filepath.Join(folder, "activity.db")}, Record: verdicts.At(filepath.Join(folder, "verdicts.db")),
	}
	served := make(chan error)
	go func() { served <- r.server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		cancel()
		r.ok(<-served)
	})
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

type answer struct {
	code   int
	body   string
	header http.Header
}

// ask gets a file, or posts a body to a route. Headers are names and values in turn.
func (r *rig) ask(route, body string, headers ...string) answer {
	r.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(r.ctx, method, "http://"+r.host+Path+route, strings.NewReader(body))
	r.ok(err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	r.ok(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.ok(err)
	return answer{response.StatusCode, string(text), response.Header}
}

func (r *rig) askWithKey(route, body string, headers ...string) answer {
	r.Helper()
	return r.ask(route, body, append(headers, "Authorization", "Bearer "+keyOf(testSecret))...)
}

type openPage struct {
	*rig
	socket *websocket.Conn
}

func (r *rig) dial(origin string) (*websocket.Conn, error) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
	socket, _, err := websocket.Dial(r.ctx, "ws://"+r.host+Path+"api/socket", options) //nolint:bodyclose // The library does.
	return socket, err
}

func (r *rig) open(key string) openPage {
	r.Helper()
	socket, err := r.dial("http://" + r.host)
	r.ok(err)
	r.Cleanup(func() { _ = socket.CloseNow() })
	r.ok(socket.Write(r.ctx, websocket.MessageText, []byte(key)))
	return openPage{r, socket}
}

func (p openPage) say(m message) {
	p.Helper()
	p.ok(wsjson.Write(p.ctx, p.socket, m))
}

// next returns the value of the next message of a type, or why the socket has closed.
func (p openPage) next(kind string) (string, error) {
	for {
		var m struct {
			Type  string
			Value json.RawMessage
		}
		if err := wsjson.Read(p.ctx, p.socket, &m); err != nil || m.Type == kind {
			return string(m.Value), err
		}
	}
}

func (p openPage) hear(kind, part string) string {
	p.Helper()
	value, err := p.next(kind)
	if p.ok(err); !strings.Contains(value, part) {
		p.Fatalf("%s is %s, which lacks %s", kind, value, part)
	}
	return value
}

func (*fakeAgent) TakeOver(context.Context, string) {}
