package gateway

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

func TestAdmit(t *testing.T) {
	good := Endpoint(7000, "secret", "shop")
	for name, c := range map[string]struct {
		address, secret string
		origin          []string
		want            string
	}{
		"its endpoint":          {good, "secret", nil, "shop"},
		"localhost":             {strings.Replace(good, "127.0.0.1", "localhost", 1), "secret", nil, "shop"},
		"an escaped name":       {Endpoint(7000, "secret", "café 2"), "secret", nil, "café 2"},
		"a page":                {good, "secret", []string{"http://127.0.0.1:7000"}, ""},
		"an empty origin":       {good, "secret", []string{""}, ""},
		"a rebound name":        {strings.Replace(good, "127.0.0.1", "rebound.example", 1), "secret", nil, ""},
		"another port":          {Endpoint(7001, "secret", "shop"), "secret", nil, ""},
		"another session":       {strings.Replace(good, "shop", "bank", 1), "secret", nil, ""},
		"another secret":        {good, "other", nil, ""},
		"no token":              {"ws://127.0.0.1:7000/session/shop", "secret", nil, ""},
		"no secret yet":         {Endpoint(7000, "", "shop"), "", nil, ""},
		"the person's own name": {Endpoint(7000, "secret", ""), "secret", nil, ""},
	} {
		request := httptest.NewRequest(http.MethodGet, c.address, nil)
		if c.origin != nil {
			request.Header["Origin"] = c.origin
		}
		if got, err := admit(request, "7000", c.secret); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// servedGateway returns a gateway in front of a recorder, and the endpoint of session "ours".
func servedGateway(t *testing.T) (*Gateway, string) {
	g, _ := recordedGateway(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- g.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return g, Endpoint(listener.Addr().(*net.TCPAddr).Port, "secret", "ours")
}

type rawClient struct {
	*testing.T
	socket *websocket.Conn
}

func dialRaw(t *testing.T, endpoint string) rawClient {
	socket, _, err := websocket.Dial(t.Context(), endpoint, nil) //nolint:bodyclose // The library owns the body.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	return rawClient{t, socket}
}

func (c rawClient) send(format string, args ...any) {
	if err := c.socket.Write(c.Context(), websocket.MessageText, fmt.Appendf(nil, format, args...)); err != nil {
		c.Fatal(err)
	}
}

func (c rawClient) expect(want string) {
	c.Helper()
	if _, got, err := c.socket.Read(c.Context()); !strings.Contains(string(got), want) {
		c.Fatalf("got %s, %v; want %s", got, err, want)
	}
}

func TestMalformedMessageIsAnsweredAndForgotten(t *testing.T) {
	_, endpoint := servedGateway(t)
	c := dialRaw(t, endpoint)
	c.send(`{"id":`)
	c.expect("must be a JSON object")
	c.send(`{"id":1,"method":"Browser.getVersion"}`)
	c.expect(`{"id":1,"result":{}}`)
}

func TestForeignTargetLooksLikeNone(t *testing.T) {
	_, endpoint := servedGateway(t)
	c := dialRaw(t, endpoint)
	for _, target := range []string{"FOREIGN", "PERSON", "NONE"} {
		c.send(`{"id":1,"method":"Target.getTargetInfo","params":{"targetId":%q}}`, target)
		c.expect(`{"id":1,"error":{"code":-32602,"message":"No target with given id found"}}`)
	}
	c.send(`{"id":1,"method":"Target.getTargetInfo","params":{"targetId":"OWN"}}`)
	c.expect(`"targetId":"OWN"`)
}

func TestLimitOnClients(t *testing.T) {
	g, endpoint := servedGateway(t)
	for range maxClients - 1 {
		g.enrol(newClient(context.Background(), g, "theirs"))
	}
	dialRaw(t, endpoint)
	_, response, err := websocket.Dial(t.Context(), endpoint, nil) //nolint:bodyclose // The library owns the body.
	if response == nil || response.StatusCode != http.StatusServiceUnavailable {
		t.Fatalf("one client too many: %v", err)
	}
}

func TestLimitOnPendingCalls(t *testing.T) {
	_, endpoint := servedGateway(t)
	c := dialRaw(t, endpoint)
	for id := range maxPending + 1 {
		c.send(`{"id":%d,"method":%q}`, id, unanswered)
	}
	c.expect(fmt.Sprintf(`{"id":%d,"error":{"code":-32000,"message":"tabwarden: %d calls await`, maxPending, maxPending))
	c.send(`{"id":0,"method":"Browser.getVersion"}`)
	c.expect("already awaits a reply")
}

func TestLimitOnMessageSize(t *testing.T) {
	_, endpoint := servedGateway(t)
	c := dialRaw(t, endpoint)
	megabyte := bytes.Repeat([]byte(" "), 1<<20)
	c.send(`{"id":1,"method":"Browser.getVersion"%s}`, megabyte)
	c.expect(`{"id":1,"result":{}}`)

	// The message never ends, so only the limit can end the connection.
	endless, err := c.socket.Writer(t.Context(), websocket.MessageText)
	sent := 0
	for ; err == nil && sent < 2*maxMessage; sent += len(megabyte) {
		_, err = endless.Write(megabyte)
	}
	if err == nil || sent < maxMessage {
		t.Fatalf("after %d bytes: %v", sent, err)
	}
	next := dialRaw(t, endpoint)
	next.send(`{"id":1,"method":"Browser.getVersion"}`)
	next.expect(`{"id":1,"result":{}}`)
}
