package gateway

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"tabwarden/agent/browser/scripted"
)

func TestAdmit(t *testing.T) {
	good := Pass{Session: "shop"}.Endpoint(7000, "secret")
	atWork := Pass{Session: "shop", Profile: "work"}.Endpoint(7000, "secret")
	for name, c := range map[string]struct {
		address, secret string
		origin          []string
		want            string
	}{
		"its endpoint":          {good, "secret", nil, "shop"},
		"localhost":             {strings.Replace(good, "127.0.0.1", "localhost", 1), "secret", nil, "shop"},
		"an escaped name":       {Pass{Session: "café 2"}.Endpoint(7000, "secret"), "secret", nil, "café 2"},
		"a page":                {good, "secret", []string{"http://127.0.0.1:7000"}, ""},
		"an empty origin":       {good, "secret", []string{""}, ""},
		"a rebound name":        {strings.Replace(good, "127.0.0.1", "rebound.example", 1), "secret", nil, ""},
		"another port":          {Pass{Session: "shop"}.Endpoint(7001, "secret"), "secret", nil, ""},
		"another session":       {strings.Replace(good, "shop", "bank", 1), "secret", nil, ""},
		"a profile":             {atWork, "secret", nil, "shop"},
		"a profile added":       {good + "&profile=work", "secret", nil, ""},
		"a profile dropped":     {strings.TrimSuffix(atWork, "&profile=work"), "secret", nil, ""},
		"another profile":       {strings.Replace(atWork, "work", "home", 1), "secret", nil, ""},
		"another secret":        {good, "other", nil, ""},
		"no token":              {"ws://127.0.0.1:7000/session/shop", "secret", nil, ""},
		"no secret yet":         {Pass{Session: "shop"}.Endpoint(7000, ""), "", nil, ""},
		"the person's own name": {Pass{Session: ""}.Endpoint(7000, "secret"), "secret", nil, ""},
	} {
		request := httptest.NewRequest(http.MethodGet, c.address, nil)
		if c.origin != nil {
			request.Header["Origin"] = c.origin
		}
		if got, err := admit(request, "7000", c.secret); got.Session != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMalformedMessageIsAnsweredAndForgotten(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	c.send(`{"id":`)
	c.expect("must be a JSON object")
	c.send(`{"id":1,"method":"Browser.getVersion"}`)
	c.expect(`{"id":1,"result":{}}`)
}

func TestForeignTargetLooksLikeNone(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	for _, target := range []string{"FOREIGN", "PERSON", "NONE"} {
		c.send(`{"id":1,"method":"Target.getTargetInfo","params":{"targetId":%q}}`, target)
		c.expect(`{"id":1,"error":{"code":-32602,"message":"No target with given id found"}}`)
	}
	c.send(`{"id":1,"method":"Target.getTargetInfo","params":{"targetId":"OWN"}}`)
	c.expect(`"targetId":"OWN"`)
}

func TestLimitOnClients(t *testing.T) {
	r := newRig(t)
	for range maxClients - 1 {
		r.add(newPeer(t.Context(), "theirs"))
	}
	r.dial()
	_, response, err := websocket.Dial(t.Context(), r.endpoint, nil) //nolint:bodyclose // The library owns the body.
	if response == nil || response.StatusCode != http.StatusServiceUnavailable {
		t.Fatalf("one client too many: %v", err)
	}
}

func TestLimitOnPendingCalls(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	r.chrome.On("IO.read", func(*scripted.Call) {})
	for id := range maxPending + 1 {
		c.send(`{"id":%d,"method":%q}`, id, "IO.read")
	}
	c.expect(fmt.Sprintf(`{"id":%d,"error":{"code":-32000,"message":"tabwarden: %d calls await`, maxPending, maxPending))
	c.send(`{"id":0,"method":"Browser.getVersion"}`)
	c.expect("already awaits a reply")
}

func TestLimitOnCallsThatWaitTheirTurn(t *testing.T) {
	r := newRig(t)
	c := newClient(r.Gateway, newPeer(t.Context(), "ours"), r.shared.Get())
	r.must(c.dial(t.Context()))
	defer c.leave()
	r.ForgetStrip()
	c.queued.Store(maxQueued - 10)
	c.fromClient([]byte(`{"id":1,"method":"Browser.getVersion","params":{"a":1}}`))
	c.fromClient([]byte(`{"id":2,"method":"Browser.getVersion","params":{"a":1}}`))
	if waiting := c.unanswered(); len(waiting) != 1 || waiting[0].id != 1 {
		t.Errorf("%v are waiting", waiting)
	}
}

func TestLimitOnMessageSize(t *testing.T) {
	r := newRig(t)
	c := r.dial()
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
	next := r.dial()
	next.send(`{"id":1,"method":"Browser.getVersion"}`)
	next.expect(`{"id":1,"result":{}}`)
}
