package handshake

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestCheck(t *testing.T) {
	fetch := func(site, mode, dest string) http.Header {
		return http.Header{"Sec-Fetch-Site": {site}, "Sec-Fetch-Mode": {mode}, "Sec-Fetch-Dest": {dest}}
	}
	for name, c := range map[string]struct {
		host    string
		header  http.Header
		welcome bool
	}{
		"by address":          {"127.0.0.1:7000", nil, true},
		"with no port":        {"127.0.0.1", nil, true},
		"a name with no port": {"rebound.test", nil, false},
		"by name":             {"localhost:7000", nil, true},
		"Node's fetch":        {"127.0.0.1:7000", http.Header{"Sec-Fetch-Mode": {"cors"}}, true},
		"chromedriver":        {"127.0.0.1:7000", fetch("none", "no-cors", "empty"), true},
		"a page's socket":     {"127.0.0.1:7000", http.Header{"Origin": {""}}, false},
		"a page's fetch":      {"127.0.0.1:7000", fetch("cross-site", "no-cors", "empty"), false},
		"an image":            {"127.0.0.1:7000", fetch("same-site", "no-cors", "image"), false},
		"a tab sent there":    {"127.0.0.1:7000", fetch("none", "navigate", "document"), false},
		"another port":        {"127.0.0.1:7001", nil, false},
		"a rebound name":      {"rebound.test:7000", nil, false},
	} {
		if err := Check(&http.Request{Host: c.host, Header: c.header}, "7000"); (err == nil) != c.welcome {
			t.Errorf("%s: %v", name, err)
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
