package devport

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
)

func withTab() *fakeGateway {
	return &fakeGateway{targets: []target{{TargetID: "F", Type: "iframe", URL: "frame"}, {TargetID: "P", Type: "page", URL: "page"}}}
}

func TestFillReplacesEveryBlank(t *testing.T) {
	command := []string{"client", "--at={endpoint}", "{port},{port}", "{other}"}
	filled, closePort, err := Fill(command, "ws://gateway")
	if err != nil {
		t.Fatal(err)
	}
	defer closePort()
	found := regexp.MustCompile(`^client --at=ws://gateway (\d+),(\d+) \{other\}$`).FindStringSubmatch(strings.Join(filled, " "))
	if found == nil || found[1] != found[2] || command[2] != "{port},{port}" {
		t.Errorf("%q became %q", command, filled)
	}
}

func TestAnswers(t *testing.T) {
	p := withTab().port(t)
	for _, c := range []struct {
		request string
		headers []string
		status  int
		says    string
	}{
		{"GET /json/version", nil, 200, "ws://" + p.host + "/devtools/browser/"},
		{"GET /json/version/", nil, 200, "Protocol-Version"},
		{"GET /json", nil, 200, "ws://" + p.host + "/devtools/page/P"},
		{"GET /json/protocol", nil, 200, "domains"},
		{"GET /json/activate/P", nil, 200, "Target activated"},
		{"GET /json/close/P", nil, 200, "Target is closing"},
		{"GET /json/close/other", nil, 404, "No such target"},
		{"GET /devtools/page/other", nil, 404, "No such target"},
		{"GET /devtools/page/P", nil, 426, "Upgrade"},
		{"GET /json/new", nil, 405, "only PUT"},
		{"GET /devtools/inspector.html", nil, 404, "see /json/version"},
		{"GET /json", []string{"Origin", "http://site.test"}, 403, "web pages"},
		{"GET /devtools/browser/x", []string{"Origin", "http://" + p.host}, 403, "web pages"},
		{"GET /json/close/P", []string{"Sec-Fetch-Site", "none"}, 403, "web pages"},
		{"GET /json", []string{"Host", "site.test"}, 403, "Host"},
	} {
		if status, body := p.ask(c.request, c.headers...); status != c.status || !strings.Contains(body, c.says) || strings.Contains(body, "SECRET") {
			t.Errorf("%s %q: %d %s", c.request, c.headers, status, body)
		}
	}
}

func TestNewReadsItsAddressAsChromeDoes(t *testing.T) {
	for query, want := range map[string]string{
		"":                                    "about:blank",
		"?no-address":                         "about:blank",
		"?http://a.test/?q=a+b&for_tab":       "http://a.test/?q=a+b",
		"?http%3A%2F%2Fa.test%2F%3Fb%3D1%26c": "http://a.test/?b=1&c",
		"?http://a.test/100%":                 "http://a.test/100%",
	} {
		p := new(fakeGateway).port(t)
		if status, body := p.ask("PUT /json/new" + query); status != 200 || !strings.Contains(body, `"id": "T0"`) || p.urls() != want {
			t.Errorf("%q: %d %s, and then %q", query, status, body, p.urls())
		}
	}
}

func TestOnlyAClientThatStartsByListingNothingGetsABlankTab(t *testing.T) {
	empty := new(fakeGateway).port(t)
	var listing sync.WaitGroup
	for range 8 {
		listing.Go(func() {
			if got := empty.urls(); got != "about:blank" {
				t.Errorf("an empty session lists %q", got)
			}
		})
	}
	listing.Wait()
	if got := withTab().port(t).urls(); got != "page frame" {
		t.Errorf("a session with a tab lists %q", got)
	}
	connected := new(fakeGateway).port(t)
	connected.socket("/devtools/browser").say("{}")
	if got := connected.urls(); got != "" {
		t.Errorf("a client that has connected gets %q", got)
	}
	if got := (&fakeGateway{paused: true}).port(t).urls(); got != "tabwarden: the session is paused\n" {
		t.Errorf("a paused session lists %q", got)
	}
}

func TestFailuresNameTheCauseAndNotTheToken(t *testing.T) {
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for endpoint, want := range map[string]failure{
		"ws://" + hangsUp.Listener.Addr().String() + "/?token=SECRET": errNoAgent,
		withTab().endpoint(t) + "-OLD":                                {403, "missing or wrong token"},
	} {
		for _, request := range []string{"GET /json/version", "GET /json/protocol", "GET /devtools/browser"} {
			if status, body := portTo(t, endpoint).ask(request); status != want.status || body != "tabwarden: "+want.text+"\n" {
				t.Errorf("%s: %d %s", request, status, body)
			}
		}
	}
}

func TestABrowserSocketChangesNothingAndEndsWithThePort(t *testing.T) {
	p := withTab().port(t)
	socket := p.socket("/devtools/browser/any")
	call := `{"id":7,"method":"A.b","params":{"large":"` + strings.Repeat("x", 1<<20) + `"},"sessionId":"S"}`
	if got := socket.say(call); got != `{"id":7,"result":`+call+`,"sessionId":"S"}` {
		t.Errorf("got %.200s", got)
	}
	p.close()
	if status, _ := p.ask("GET /json"); status != 0 || socket.next() != "closed" {
		t.Error("the port or its socket is still open")
	}
}

func TestAPageSocketHidesItsOwnSession(t *testing.T) {
	socket := withTab().port(t).socket("/devtools/page/P")
	for _, c := range [][2]string{
		{`{"id":1,"method":"A.b"}`, `{"id":1,"result":{"id":1,"method":"A.b","sessionId":"PAGE"}}`},
		{`{"sessionId":"","id":2,"method":"A.b"}`, `{"id":2,"result":{"id":2,"method":"A.b","sessionId":"PAGE"}}`},
		{`{"id":3,"method":"A.b","sessionId":"FRAME"}`, `{"id":3,"result":{"id":3,"method":"A.b","sessionId":"FRAME"},"sessionId":"FRAME"}`},
		{`null`, `{"id":0,"error":{"message":"malformed"}}`},
		{`{"id":`, `{"id":0,"error":{"message":"malformed"}}`},
		{`{"id":4,"method":"Page.close"}`, `{"method":"Target.detachedFromTarget","params":{"sessionId":"FRAME"}}`},
	} {
		if got := socket.say(c[0]); got != c[1] {
			t.Errorf("%s got %s", c[0], got)
		}
	}
	if last, then := socket.next(), socket.next(); !strings.Contains(last, "Inspector.detached") || then != "closed" {
		t.Errorf("a closed page ends with %s and %s", last, then)
	}
}
