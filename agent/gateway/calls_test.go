package gateway

import (
	"fmt"
	"slices"
	"testing"

	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

func TestParseCall(t *testing.T) {
	for message, ok := range map[string]bool{
		`{"id":0,"method":"A.b"}`:                  true,
		`{"id":-9999,"method":"A.b"}`:              true,
		`{"id":1,"method":"A.b","params":null}`:    true,
		`{"id":1,"method":"A.b","params": {} }`:    true,
		`{"id":1,"method":"A.b","params":[]}`:      false,
		`{"id":1,"method":"A.b","sessionId":7}`:    false,
		`{"id":1,"Method":"A.b"}`:                  false,
		`{"id":1.5,"method":"A.b"}`:                false,
		`{"id":4294967297,"method":"A.b"}`:         false,
		`{"id":-1000000000,"method":"A.b"}`:        false,
		`{"method":"A.b"}`:                         false,
		`{"id":1,"method":"A.b"} {}`:               false,
		"{\"id\":1,\"method\":\"A.b\xff\"}":        false,
		`{"id":1,"method":"A.b"/*,"method":"C"*/}`: false,
		`null`: false,
	} {
		if _, err := parseCall([]byte(message)); (err == nil) != ok {
			t.Errorf("%s: %v", message, err)
		}
	}
}

// passes says whether the client's own call reaches Chrome.
func (r relay) passes(t *testing.T, session, method, params string) bool {
	sent, _ := r(t, fmt.Appendf(nil, `{"id":7,"method":%q,"sessionId":%q,"params":%s}`, method, session, params))
	return slices.ContainsFunc(sent, func(raw []byte) bool { return string(unambiguous(t, raw)["id"]) == "7" })
}

func TestWhichCallsPass(t *testing.T) {
	relay := newRelay(t, Rules{})
	for _, c := range []struct {
		session, method, params string
		want                    bool
	}{
		{"own", "Runtime.evaluate", `{}`, true},
		{"foreign", "Runtime.evaluate", `{}`, false},
		{"unheard-of", "Runtime.evaluate", `{}`, false},
		{"browser", "Runtime.evaluate", `{}`, false},
		{"browser", "Browser.getVersion", `{}`, true},
		{"", "Target.closeTarget", `{"targetId":"OWN"}`, true},
		{"", "Target.closeTarget", `{"targetId":"FOREIGN"}`, false},
		{"own", "Target.closeTarget", `{"targetId":"PERSON"}`, false},
		{"", "Target.closeTarget", `{"targetId":""}`, false},
		{"", "Target.attachToTarget", `{"targetId":"OWN-FRAME","flatten":true}`, true},
		{"", "Target.attachToTarget", `{"targetId":"FOREIGN-FRAME","flatten":true}`, false},
		{"", "Target.attachToTarget", `{"targetId":"OWN"}`, false},
		{"", "Target.activateTarget", `{"targetId":"OWN"}`, false},
		{"own", "Target.setAutoAttach", `{"autoAttach":true,"flatten":true}`, true},
		{"", "Target.setAutoAttach", `{"autoAttach":true,"flatten":true}`, false},
		{"own", "Page.navigate", `{"url":"https://example.com"}`, true},
		{"own", "Page.navigate", `{"url":"chrome://quit"}`, false},
		{"", "Browser.cancelDownload", `{"guid":"the person's"}`, false},
	} {
		if got := relay.passes(t, c.session, c.method, c.params); got != c.want {
			t.Errorf("%s %s on %q passes: %v", c.method, c.params, c.session, got)
		}
	}
}

func TestPauseStopsOnlyActions(t *testing.T) {
	for _, c := range []struct {
		rules  Rules
		paused bool
	}{
		{Rules{PausedAll: true}, true},
		{Rules{Paused: []string{"ours"}}, true},
		{Rules{Paused: []string{"theirs"}}, false},
	} {
		relay := newRelay(t, c.rules)
		if relay.passes(t, "own", "Input.insertText", `{}`) == c.paused || !relay.passes(t, "own", "Fetch.continueRequest", `{}`) {
			t.Errorf("wrong calls pass with %+v", c.rules)
		}
	}
}

func TestOpeningATab(t *testing.T) {
	relay := newRelay(t, Rules{})
	for url, want := range map[string][]string{"https://example.com": {"https://example.com"}, "": {"about:blank"}, "chrome://settings": nil} {
		sent, opened := relay(t, encode(cdp.Object{"id": 1, "method": "Target.createTarget", "params": cdp.Object{"url": url, "newWindow": true}}))
		if len(sent) > 0 || !slices.Equal(opened, want) {
			t.Errorf("%q: opened %q and sent %s", url, opened, sent)
		}
	}
}

func TestControlsChrome(t *testing.T) {
	for address, want := range map[string]bool{
		"chrome://settings/passwords":                        true,
		"\x00 CHROME://Quit":                                 true,
		"chr\tome://res\ntart":                               true,
		"chrome:history":                                     true,
		`chrome:\\inspect`:                                   true,
		"about:kill":                                         true,
		"chrome://%51uit":                                    true,
		"chrome://version@quit":                              true,
		"view-source:chrome://extensions":                    true,
		"devtools://devtools/bundled/inspector.html":         true,
		"chrome-extension://" + extension.ID + "/popup.html": true,
		"chrome-extension://another/popup.html":              false,
		"chrome://version":                                   false,
		"chrome://version/?@quit":                            false,
		"about:blank":                                        false,
		"https://settings.example/chrome://quit":             false,
		"":                                                   false,
	} {
		if got := controlsChrome(address); got != want {
			t.Errorf("controlsChrome(%q) = %v", address, got)
		}
	}
}

func TestBehindKey(t *testing.T) {
	for goos, want := range map[string]string{"darwin": "4 Meta", "linux": "2 Control"} {
		if bit, name := behindKey(goos); fmt.Sprint(bit, " ", name) != want {
			t.Errorf("%s: got %d %s, want %s", goos, bit, name, want)
		}
	}
}
