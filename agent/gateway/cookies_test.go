package gateway

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/home/config"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/hidden"
	"tabwarden/chrome/cdp"
)

// trail is what a gateway has recorded.
type trail struct {
	mu    sync.Mutex
	lines []string
}

func (tr *trail) keep(g *Gateway) {
	g.OnActivity = func(events ...activity.Event) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		for _, event := range events {
			tr.lines = append(tr.lines, event.Kind+" "+event.Summary())
		}
	}
}

func (tr *trail) expect(t *testing.T, want ...string) {
	t.Helper()
	scripted.Eventually(t, fmt.Sprintf("the record %q", want), func() bool {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		return slices.EqualFunc(tr.lines, want, strings.HasPrefix)
	})
}

func TestDeletingByNameIsCarriedOutForTheSessionsOwnSiteAlone(t *testing.T) {
	var record trail
	r := newRig(t, record.keep)
	const both = `{"cookies":[{"name":"id","value":"1","domain":"bank.example"%[1]s},{"name":"id","value":"1","domain":"shop.example"%[1]s}]}`
	r.chrome.On("Storage.getCookies", func(call *scripted.Call) { call.Reply(json.RawMessage(fmt.Sprintf(both, ""))) })
	c := r.dial()
	c.call(1, "", "Storage.setCookies", fmt.Sprintf(both, ""))
	c.expect(`{"id":1,"result"`)
	c.call(2, "", "Storage.setCookies", fmt.Sprintf(both, `,"expires":1`))
	c.expect(`{"id":2,"error"`, "cookies of shop.example are deleted", "bank.example, where this session has no tab")
	if sent := string(r.chrome.Await("Storage.setCookies", 2).Params); strings.Contains(sent, "bank") || !strings.Contains(sent, "shop") {
		t.Errorf("Chrome got %s", sent)
	}
	c.call(3, "", "Storage.setCookies", `{"cookies":[{"name":"id","domain":"shop.example","\u0064omain":"bank.example","Domain":"shop.example","expires":1}]}`)
	if c.expect(`{"id":3,"error"`, "bank.example, where"); len(r.chrome.Calls("Storage.setCookies")) != 2 {
		t.Error("a repeated key took a deletion to Chrome")
	}
	record.expect(t, "cookies set: bank.example, shop.example", "cookies deleted: shop.example", "refused Storage.setCookies", "refused Storage.setCookies")
}

// naming makes parameters that have a text at a path with dots in it.
func naming(path, text string) string {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		return fmt.Sprintf(`{%q:%s}`, key, naming(rest, text))
	}
	return fmt.Sprintf(`{%q:%q}`, key, text)
}

// The test of package policy holds the table of names against Chrome's protocol.
func TestNoCallMayNameAClosedSitesDataOrAHiddenFile(t *testing.T) {
	home, plain := t.TempDir(), t.TempDir()
	r := newRig(t, func(g *Gateway) {
		g.Hidden = func() hidden.Folders { return hidden.Folders{{Path: home, What: "the home"}} }
	})
	r.SetRules(access.Rules{Secret: "secret", Sites: access.SiteRules{Sections: []config.Section{{Deny: []string{"bank.example"}}}}.Book()})
	c := newClient(r.Gateway, newPeer(t.Context(), "ours"), r.shared.Get())
	r.must(c.dial(t.Context()))
	defer c.leave()
	tries := map[policy.Subject][]string{ // Answers and tunnels have tests of their own.
		policy.SiteData:    {"https://bank.example", "https://shop.example"},
		policy.Opens:       {"file://" + home, "file://" + plain},
		policy.Loads:       {"file://" + home, "file://" + plain},
		policy.ReadsFiles:  {home, plain},
		policy.OpensFiles:  {home, plain},
		policy.WritesFiles: {home, plain},
	}
	for method, named := range policy.AllNamed() {
		for _, param := range named.Params {
			for i, name := range tries[named.Subject] {
				request := &request{call: call{method: method, params: []byte(naming(param, name))}, c: c, on: c.attachments.find(""), backend: sharedBackend{c}}
				if err := (nameCheck{request}).run(); (err != nil) != (i == 0) {
					t.Errorf("%s with %s %s: %v", method, param, name, err)
				}
			}
		}
	}
}

func TestAClosedSitesStorageEventsAndAClientsCookiesForItAreDropped(t *testing.T) {
	var record trail
	r := newRig(t, record.keep)
	c, own := r.connect()
	r.SetRules(access.Rules{Secret: "secret", Sites: access.SiteRules{Sections: []config.Section{{Only: []string{"shop.example"}}}}.Book()})
	for _, site := range []string{"cdn.example", "shop.example"} {
		r.chrome.Emit("OWN", "DOMStorage.domStorageItemAdded", cdp.Object{"storageId": cdp.Object{"storageKey": "https://" + site + "/"}})
		r.chrome.Emit("OWN", "Fetch.requestPaused", cdp.Object{"requestId": site, "request": cdp.Object{"url": "https://" + site + "/?q"}})
		c.expect("Fetch.requestPaused", site)
		for _, headers := range []string{
			`"responseHeaders":[{"name":"Age","value":"7"},{"name":"set-cookie","value":"id=1"}]`,
			fmt.Sprintf(`"binaryResponseHeaders":%q`, base64.StdEncoding.EncodeToString([]byte("Age: 7\x00Set-Cookie: id=1\x00"))),
		} {
			r.chrome.Forget()
			c.call(1, own, "Fetch.fulfillRequest", fmt.Sprintf(`{"requestId":%q,%s}`, site, headers))
			c.expect(`{"id":1,"result"`)
			sent := string(r.chrome.Await("Fetch.fulfillRequest", 1).Params)
			if !strings.Contains(sent, "Age") || strings.Contains(sent, "binary") || strings.Contains(sent, "id=1") != (site == "shop.example") {
				t.Errorf("Chrome got %s", sent)
			}
		}
	}
	c.expect("DOMStorage", "shop.example")
	c.expectNo("DOMStorage")
	record.expect(t, "blocked https://cdn.example/ ", "blocked https://cdn.example/ ")
}

func TestVisitsAndDownloadsAreRecordedWithNoClient(t *testing.T) {
	var record trail
	r := newRig(t, record.keep)
	r.chrome.Await("Browser.setDownloadBehavior", 2) // The keeper of quiet tabs listens too.
	for _, page := range []cdp.Target{
		{ID: "PERSON", URL: "https://bank.example/"}, {ID: "OWN", URL: "https://shop.example/?again"}, {ID: "OWN", URL: "https://shop.example/cart?card=1"},
	} {
		page.Type = "page"
		r.chrome.Put(page)
	}
	record.expect(t, "visited https://shop.example/cart")
	for _, frame := range []string{"PERSON", "OWN"} {
		r.chrome.Emit("", "Browser.downloadWillBegin", cdp.Object{"guid": frame, "frameId": frame})
		r.chrome.Emit("", "Browser.downloadProgress", cdp.Object{"guid": frame, "state": "completed", "filePath": "/downloads/" + frame})
	}
	record.expect(t, "visited", "downloaded /downloads/OWN")
}
