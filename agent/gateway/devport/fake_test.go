package devport

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"tabwarden/chrome/cdp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeGateway keeps a list of targets, and answers a call that it does not know with that call.
type fakeGateway struct {
	mu      sync.Mutex
	targets []target
	paused  bool
}

func (g *fakeGateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("token") != "SECRET" {
		http.Error(w, "tabwarden: missing or wrong token", http.StatusForbidden)
		return
	}
	if r.URL.Query().Get("json") == "protocol" {
		_, _ = io.WriteString(w, `{"domains":[]}`)
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	_ = cdp.ReadEach(socket, func(raw []byte) {
		for _, message := range g.answer(raw) {
			_ = socket.Write(context.Background(), websocket.MessageText, []byte(message))
		}
	})
}

func (g *fakeGateway) answer(raw []byte) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var call struct {
		ID                int
		Method, SessionID string
		Params            target
	}
	if json.Unmarshal(raw, &call) != nil || call.Method == "" {
		return []string{`{"id":0,"error":{"message":"malformed"}}`}
	}
	reply := func(key string, value any) []string {
		text, _ := json.Marshal(value)
		if call.SessionID != "" {
			text = fmt.Appendf(text, `,"sessionId":%q`, call.SessionID)
		}
		return []string{fmt.Sprintf(`{"id":%d,%q:%s}`, call.ID, key, text)}
	}
	var named target
	for _, t := range g.targets {
		if t.TargetID == call.Params.TargetID {
			named = t
		}
	}
	switch {
	case named.TargetID != call.Params.TargetID:
		return reply("error", cdp.Error{Message: "No target with given id found"})
	case call.Method == "Target.getTargets":
		return reply("result", cdp.Object{"targetInfos": g.targets})
	case call.Method == "Target.getTargetInfo":
		return reply("result", cdp.Object{"targetInfo": named})
	case call.Method == "Target.createTarget" && g.paused:
		return reply("error", cdp.Error{Message: "tabwarden: the session is paused"})
	case call.Method == "Target.createTarget":
		g.targets = append(g.targets, target{TargetID: fmt.Sprint("T", len(g.targets)), Type: "page", URL: call.Params.URL})
		return reply("result", g.targets[len(g.targets)-1])
	case call.Method == "Target.attachToTarget":
		return append([]string{`{"method":"Target.attachedToTarget","params":{"sessionId":"PAGE"}}`}, reply("result", cdp.Object{"sessionId": "PAGE"})...)
	case call.Method == "Page.close":
		return []string{
			`{"method":"Target.detachedFromTarget","params":{"sessionId":"FRAME"},"sessionId":"PAGE"}`,
			`{"method":"Target.detachedFromTarget","params":{"sessionId":"PAGE"}}`,
		}
	}
	return reply("result", json.RawMessage(raw))
}

// client is not cdp.Loopback, whose few turns the port needs in order to answer.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// testPort is an open port, by its host.
type testPort struct {
	t     *testing.T
	host  string
	close func()
}

func portTo(t *testing.T, endpoint string) testPort {
	t.Helper()
	filled, closePort, err := Fill([]string{"127.0.0.1:{port}"}, endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(closePort)
	return testPort{t, filled[0], closePort}
}

func (g *fakeGateway) endpoint(t *testing.T) string {
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	return "ws" + strings.TrimPrefix(server.URL, "http") + "/session/one?token=SECRET"
}

func (g *fakeGateway) port(t *testing.T) testPort { return portTo(t, g.endpoint(t)) }

// ask makes a request such as "GET /json", with any headers as names and values in turn.
func (p testPort) ask(line string, headers ...string) (status int, body string) {
	p.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequestWithContext(p.t.Context(), method, "http://"+p.host+path, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (p testPort) urls() string {
	p.t.Helper()
	var (
		entries []entry
		urls    []string
	)
	if _, body := p.ask("GET /json/list"); json.Unmarshal([]byte(body), &entries) != nil {
		return body
	}
	for _, e := range entries {
		urls = append(urls, e.URL)
	}
	return strings.Join(urls, " ")
}

type testSocket struct {
	t *testing.T
	*websocket.Conn
}

func (p testPort) socket(path string) testSocket {
	p.t.Helper()
	l, err := dial(p.t.Context(), "ws://"+p.host+path)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(l.close)
	return testSocket{p.t, l.socket}
}

// next is the next message, or "closed".
func (s testSocket) next() string {
	_, message, err := s.Read(s.t.Context())
	if err != nil {
		return "closed"
	}
	return string(message)
}

func (s testSocket) say(message string) string {
	_ = s.Write(s.t.Context(), websocket.MessageText, []byte(message))
	return s.next()
}
