package gateway

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

var trickyMessages = []string{
	`{"id":1,"method":"Browser.getVersion"}`,
	`{"id":1,"id":-1000000001,"method":"Browser.getVersion"}`,
	`{"id":1,"method":"Browser.crash","method":"Browser.getVersion"}`,
	`{"id":1,"method":"Browser.getVersion","Method":"Browser.crash"}`,
	`{"id":1,"method":"Browser.getVersion","\u006dethod":"Browser.cr\u0061sh"}`,
	`{"id":1,"method":"Page.enable\",\"method\":\"Browser.crash","sessionId":"own"}`,
	`{"id":1,"method":"Browser.getVersion"}{"id":2,"method":"Browser.crash"}`,
	`{"id":1,"method":"Runtime.evaluate","sessionId":"foreign","sessionId":"own","params":{"expression":"1"}}`,
	`{"id":1,"method":"Runtime.evaluate","sessionId":"own","sessionid":"foreign"}`,
	`{"id":1,"method":"Network.enable","sessionId":"own","sessionId":null,"params":null}`,
	`{"id":1,"method":"Target.closeTarget","params":{"targetId":"FOREIGN","targetId":"OWN"}}`,
	`{"id":1,"method":"Target.closeTarget","params":{"targetId":"PERSON","targetId":null}}`,
	`{"id":1,"method":"Target.closeTarget","params":{"targetId":"PERSON"},"params":{"targetId":"OWN"}}`,
	`{"id":1,"method":"Target.getTargetInfo","params":{"t\u0061rgetId":"FOREIGN-FRAME","TARGETID":"OWN"}}`,
	`{"id":1,"method":"Browser.getWindowForTarget","sessionId":"own","params":{"targetId":"PERSON"}}`,
	`{"id":1,"method":"Target.attachToTarget","sessionId":"browser","params":{"targetId":"OWN-FRAME","flatten":false,"flatten":true}}`,
	`{"id":1,"method":"Target.setAutoAttach","params":{"autoAttach":true,"flatten":true,"filter":[{"type":"page"}]}}`,
	`{"id":1,"method":"Target.setAutoAttach","sessionId":"own","params":{"autoAttach":true,"flatten":true,"filter":[{}],"Filter":[]}}`,
	`{"id":1,"method":"Target.setDiscoverTargets","params":{"discover":true,"filter":[{"type":"tab","Type":"page"}]}}`,
	`{"id":1,"method":"Target.getTargets","params":{"filter":[]}}`,
	`{"id":1,"method":"Target.createTarget","params":{"url":"about:blank","url":"chrome://quit"}}`,
	`{"id":1,"method":"Page.navigate","sessionId":"own","params":{"url":"chrome://quit","url":"about:blank","URL":"\ud800"}}`,
	`{"id":1,"method":"Browser.setDownloadBehavior","params":{"behavior":"allow","downloadPath":"/d"}}`,
	`{"id":1,"method":"Input.dispatchKeyEvent","sessionId":"own","params":{"nativeVirtualKeyCode":1,"nativeVirtualKeyCod\u0065":2}}`,
}

// unambiguous reads a JSON object, and fails if it matters whether the first of a key wins or the last.
func unambiguous(t *testing.T, raw []byte) fields {
	t.Helper()
	object := fields{}
	if raw == nil {
		return object
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(raw) {
		t.Fatalf("not one JSON object: %s", raw)
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var value json.RawMessage
		if _, twice := object[key.(string)]; twice || decoder.Decode(&value) != nil {
			t.Fatalf("%q has two readings in %s", key, raw)
		}
		object[key.(string)] = value
	}
	return object
}

func textOf(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text)
	return text
}

func FuzzCallHasOneReading(f *testing.F) {
	for _, message := range trickyMessages {
		f.Add([]byte(message))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		c, err := parseCall(message)
		if err != nil {
			return
		}
		sent := unambiguous(t, c.encode())
		if string(sent["id"]) != strconv.Itoa(int(c.id)) || c.id <= cdp.ReservedID ||
			textOf(sent["method"]) != c.method || textOf(sent["sessionId"]) != c.session {
			t.Fatalf("read %+v, and sent %s", c, c.encode())
		}
		var came fields
		if json.Unmarshal(message, &came) != nil || c.params != nil && !bytes.Equal(came["params"], sent["params"]) {
			t.Fatalf("%s came, and %s was sent", message, c.encode())
		}
		var (
			target, url string
			flatten     bool
			wanted      targets.Filter
		)
		if _, err := c.read(cdp.Object{"targetId": &target, "url": &url, "flatten": &flatten, "filter": &wanted}); err != nil {
			return
		}
		params := unambiguous(t, unambiguous(t, c.encode())["params"])
		var sentFilter targets.Filter
		_ = json.Unmarshal(params["filter"], &sentFilter)
		if textOf(params["targetId"]) != target || textOf(params["url"]) != url ||
			string(params["flatten"]) == "true" != flatten || !slices.Equal(sentFilter, wanted) {
			t.Fatalf("read %q, %q, %v and %v, and sent %s", target, url, flatten, wanted, c.encode())
		}
	})
}

// reachTheBrowser is all that a client may send to a browser session, besides the IO domain.
var reachTheBrowser = strings.Fields(`Browser.cancelDownload Browser.getGlobalPrivacyControl Browser.getVersion
	Browser.getWindowBounds Browser.getWindowForTarget Runtime.runIfWaitingForDebugger Storage.getCookies Storage.setCookies
	SystemInfo.getFeatureState SystemInfo.getInfo Target.attachToBrowserTarget Target.attachToTarget Target.closeTarget
	Target.detachFromTarget Target.getBrowserContexts Target.getTargetInfo Tracing.getCategories`)

func mayReachTheBrowser(method string) bool {
	domain, _, _ := strings.Cut(method, ".")
	return domain == "IO" || slices.Contains(reachTheBrowser, method)
}

func FuzzOnlyThePolicyReachesChrome(f *testing.F) {
	for _, message := range trickyMessages {
		f.Add([]byte(message))
	}
	for method := range policy.Rows() {
		f.Add(encode(cdp.Object{"id": 1, "method": method, "params": cdp.Object{"targetId": "FOREIGN", "flatten": true}}))
	}
	relay := newRelay(f, access.Rules{PopupsBehind: true})
	f.Fuzz(func(t *testing.T, message []byte) {
		sent, opened := relay(t, message)
		if slices.ContainsFunc(opened, web.IsBrowserPage) {
			t.Errorf("opened %q", opened)
		}
		for _, raw := range sent {
			if why := breach(t, unambiguous(t, raw)); why != "" {
				t.Errorf("%s: %s", why, raw)
			}
		}
	})
}

// breach says what is wrong with a message that reached Chrome, if anything is.
func breach(t *testing.T, m fields) string {
	id, _ := strconv.Atoi(string(m["id"]))
	method, session, ours := textOf(m["method"]), textOf(m["sessionId"]), id <= cdp.ReservedID
	inBrowser, caller := session == "" || session == "browser", policy.Page
	if inBrowser {
		caller = policy.Browser
	}
	switch {
	case !inBrowser && session != "own":
		return "a foreign DevTools session"
	case ours && method == "Target.detachFromTarget":
		return "" // This is how the gateway takes a tab from a client.
	case !ours && inBrowser && !mayReachTheBrowser(method):
		return "a method for the whole browser"
	case !ours && slices.Contains([]policy.Action{policy.Refuse, policy.Pretend, policy.HangUp}, policy.For(access.Rules{}, method, caller).Action):
		return "a method that the policy keeps back"
	}
	return breachInParams(t, method, m["params"])
}

func breachInParams(t *testing.T, method string, raw []byte) string {
	switch method {
	case "Target.attachToTarget", "Target.closeTarget", "Target.getTargetInfo", "Browser.getWindowForTarget":
		params := unambiguous(t, raw)
		if !slices.Contains([]string{"", "null", `"OWN"`, `"OWN-FRAME"`}, string(params["targetId"])) {
			return "a foreign target"
		}
		if method == "Target.attachToTarget" && string(params["flatten"]) != "true" {
			return "a DevTools session that is not flat"
		}
	case "Target.setAutoAttach":
		params := unambiguous(t, raw)
		var kinds targets.Filter
		_ = json.Unmarshal(params["filter"], &kinds)
		shared := kinds.Matches("service_worker") || kinds.Matches("shared_worker")
		if string(params["flatten"]) != "true" || string(params["autoAttach"]) == "true" && shared {
			return "attaching that is not flat, or reaches shared workers"
		}
	case "Page.navigate":
		if web.IsBrowserPage(textOf(unambiguous(t, raw)["url"])) {
			return "a page that controls Chrome"
		}
	case "Input.dispatchKeyEvent":
		if unambiguous(t, raw)["nativeVirtualKeyCode"] != nil {
			return "a key that the window would take"
		}
	case "Browser.setDownloadBehavior":
		if textOf(unambiguous(t, raw)["behavior"]) != "default" {
			return "a change to the person's downloads"
		}
	}
	return ""
}
