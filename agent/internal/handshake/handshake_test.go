package handshake

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		host, header string
		welcome      bool
	}{
		{"127.0.0.1:7000", "Accept", true},
		{"localhost:7000", "Accept", true},
		{"127.0.0.1:7000", "Sec-Fetch-Mode", true}, // Node's fetch sends it.
		{"127.0.0.1:7000", "Origin", false},
		{"127.0.0.1:7000", "Sec-Fetch-Site", false},
		{"127.0.0.1:7001", "Accept", false},
		{"rebound.test:7000", "Accept", false},
	} {
		r := &http.Request{Host: c.host, Header: http.Header{c.header: {""}}}
		if err := Check(r, "7000"); (err == nil) != c.welcome {
			t.Errorf("%s with %s: %v", c.host, c.header, err)
		}
	}
}

func TestAccept(t *testing.T) {
	standards := make(chan bool, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, standard, err := Accept(w, r)
		if standards <- standard; err == nil {
			_ = socket.CloseNow()
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		key, answer string
		status      int
		standard    bool
	}{
		{"dGhlIHNhbXBsZSBub25jZQ==", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", http.StatusSwitchingProtocols, true},
		{"nil", "Q67D9eATKx531lK8F7u2rqQNnNI=", http.StatusSwitchingProtocols, false},
		{"", "", http.StatusBadRequest, false},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		request.Header = http.Header{"Upgrade": {"websocket"}, "Connection": {"Upgrade"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {c.key}}
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		answer, standard := response.Header.Get("Sec-WebSocket-Accept"), <-standards
		if response.StatusCode != c.status || answer != c.answer || standard != c.standard {
			t.Errorf("the key %q got %s and %q, standard: %t", c.key, response.Status, answer, standard)
		}
	}
}
