package gateway

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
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

// relay gives one message to a new client of session "ours". It returns what that client then sent
// to Chrome, and the addresses that it had the extension open.
type relay func(t *testing.T, message []byte) (sent [][]byte, opened []string)

// newRelay's clients have DevTools sessions on the browser, on their own tab, and on one they have lost.
func newRelay(t testing.TB, rules access.Rules) relay {
	r := newRig(t)
	r.SetRules(rules)
	return func(t *testing.T, message []byte) (sent [][]byte, opened []string) {
		r.extension.OnOpen = func(_, _, url string) (model.Tab, error) {
			opened = append(opened, url)
			return ownTab, nil
		}
		c := newClient(r.Gateway, newPeer(t.Context(), "ours"), r.shared.Get())
		if err := c.dial(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer c.leave()
		root := c.attachments.find("")
		c.attachments.mu.Lock()
		for id, a := range map[string]*attachment{
			"browser": {caller: policy.Browser, place: root.place},
			"own":     {caller: policy.Page, place: targets.InTab(ownTab.ID)},
			"foreign": {caller: policy.Page, place: targets.InTab(foreignTab.ID)},
		} {
			a.id, a.parent, c.attachments.byID[id] = id, root, a
			r.chrome.Invent(c.chrome, id, id)
		}
		c.attachments.mu.Unlock()
		r.chrome.Forget()
		c.fromClient(message)
		c.tasks.Wait()
		if err := c.chrome.Call(t.Context(), "", "Test.flush", nil, nil); err != nil {
			t.Fatal(err)
		}
		flush := r.chrome.Calls("Test.flush")[0]
		for _, call := range r.chrome.Calls("") {
			if call.Conn == flush.Conn && call != flush {
				sent = append(sent, bytes.Replace(call.Raw, encode(c.chrome.Session()), encode("browser"), 1))
			}
		}
		return sent, opened
	}
}

// passes says whether the client's own call reaches Chrome.
func (r relay) passes(t *testing.T, session, method, params string) bool {
	sent, _ := r(t, fmt.Appendf(nil, `{"id":7,"method":%q,"sessionId":%q,"params":%s}`, method, session, params))
	return slices.ContainsFunc(sent, func(raw []byte) bool { return string(unambiguous(t, raw)["id"]) == "7" })
}

func TestWhichCallsPass(t *testing.T) {
	relay := newRelay(t, access.Rules{})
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
		{"own", "Target.closeTarget", `{}`, true},
		{"", "Browser.cancelDownload", `{"guid":"the person's"}`, false},
	} {
		if got := relay.passes(t, c.session, c.method, c.params); got != c.want {
			t.Errorf("%s %s on %q passes: %v", c.method, c.params, c.session, got)
		}
	}
}

func TestOpeningATab(t *testing.T) {
	relay := newRelay(t, access.Rules{})
	for url, want := range map[string][]string{"https://example.com": {"https://example.com"}, "": {"about:blank"}, "chrome://settings": nil} {
		sent, opened := relay(t, encode(cdp.Object{"id": 1, "method": "Target.createTarget", "params": cdp.Object{"url": url, "newWindow": true}}))
		if bytes.Contains(slices.Concat(sent...), []byte("createTarget")) || !slices.Equal(opened, want) {
			t.Errorf("%q: opened %q and sent %s", url, opened, sent)
		}
	}
}

func TestEveryActionHasAHandler(t *testing.T) {
	for method, rule := range policy.Rows() {
		if rule.Action != policy.Refuse && handlers[rule.Action].do == nil {
			t.Errorf("%s has none", method)
		}
	}
}
