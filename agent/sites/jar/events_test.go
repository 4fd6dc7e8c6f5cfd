package jar

import (
	"fmt"
	"strings"
	"testing"

	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/access"
)

// sites closes bank.example, and so too what corp.example shares with all of its subdomains.
var sites = access.SiteRules{Sections: []config.Section{{Deny: []string{"bank.example", "hr.corp.example"}}}}.Book().Of("ours")

func sift(s *Sieve, method, params string) string {
	return string(s.Sift(sites, method, fmt.Appendf(nil, `{"method":%q,"params":%s,"sessionId":"S"}`, method, params)))
}

func TestEventsKeepOpenCookiesAndLoseClosedOnes(t *testing.T) {
	const (
		closed = `{"name":"a","value":"SECRET","domain":".corp.example"}`
		open   = `{"name":"b","value":"OPEN","domain":"www.corp.example"}`
		lines  = `a=SECRET; Domain=corp.example\nc=SECRET; Domain = corp.example\nb=OPEN`
	)
	sieve, tried := &Sieve{}, map[string]bool{}
	for _, event := range []struct {
		method, params string
		open           int // how many times an open cookie's value is left
	}{
		{"Network.requestWillBeSentExtraInfo", `{"requestId":"1","headers":{":authority":"www.corp.example","cookie":"a=SECRET; b=OPEN"},
			"associatedCookies":[{"cookie":` + closed + `},{"cookie":` + open + `}]}`, 2},
		{"Network.responseReceivedEarlyHints", `{"requestId":"1","headers":{"set-cookie":"` + lines + `"}}`, 1},
		{"Network.responseReceivedExtraInfo", `{"requestId":"1","headers":{"Set-Cookie":"` + lines + `"},"headersText":"SECRET",
			"blockedCookies":[{"cookieLine":"a=SECRET; Domain=.corp.example"},{"cookieLine":"b=OPEN"}]}`, 2},
		{"Network.responseReceivedExtraInfo", `{"requestId":"never seen","headers":{"Set-Cookie":"a=SECRET"}}`, 0},
		{"Network.requestWillBeSentExtraInfo", `{"requestId":"1","headers":{"Host":"bank.example:8443","Cookie":"a=SECRET"}}`, 0},
		{"Network.responseReceivedExtraInfo", `{"requestId":"1","headers":{"Set-Cookie":"redirected=SECRET"}}`, 0},
		{"Network.requestWillBeSentExtraInfo", `{"requestId":"8","headers":{"Host":"shop.example","Cookie":"b=OPEN"},"associatedCookies":[{"cookie":` + open + `}]}`, 2},
		{"Network.responseReceivedExtraInfo", `{"requestId":"8","headers":{"SET-COOKIE":"b=OPEN"}}`, 1},
		{"Network.responseReceivedExtraInfo", `{"requestId":"8","exemptedCookies":[{"cookieLine":"a=SECRET; Domain=bank.example"}]}`, 0},
		{"Network.requestWillBeSentExtraInfo", `{"requestId":"9","headers":{"Host":"shop.example","Cookie":"a=SECRET"},"associatedCookies":[{"cookie":` + closed + `}]}`, 0},
		{"Network.requestWillBeSentExtraInfo", `{"requestId":"9","headers":{"Host":"shop.example"},
			"associatedCookies":[{"cookie":{"value":"SECRET","domain":"shop.example","partitionKey":{"topLevelSite":"https://bank.example"}}}]}`, 0},
		{"Network.webSocketWillSendHandshakeRequest", `{"requestId":"2","request":{"headers":{"Host":"bank.example","Cookie":"a=SECRET"}}}`, 0},
		{"Network.webSocketWillSendHandshakeRequest", `{"requestId":"3","request":{"headers":{"Host":"shop.example","Cookie":"b=OPEN"}}}`, 1},
		{"Network.webSocketHandshakeResponseReceived", `{"requestId":"4","response":{"headers":{"Set-Cookie":"` + lines + `"},"headersText":"SECRET",
			"requestHeaders":{"Host":"www.corp.example","Cookie":"a=SECRET"},"requestHeadersText":"SECRET"}}`, 1},
		{"Fetch.requestPaused", `{"requestId":"5","request":{"url":"https://www.corp.example/","headers":{"Cookie":"a=SECRET"}},
			"responseHeaders":[{"name":"SET-COOKIE","value":"a=SECRET; domain=corp.example"},{"name":"Set-Cookie","value":"b=OPEN"}]}`, 1},
		{"Fetch.authRequired", `{"requestId":"6","request":{"url":"https://bank.example/","headers":{"Cookie":"a=SECRET"}}}`, 0},
		{"Fetch.authRequired", `{"requestId":"7","request":{"url":"https://shop.example/","headers":{"Cookie":"b=OPEN"}}}`, 1},
		{"Audits.issueAdded", `{"issue":{"details":{"cookieIssueDetails":{"cookieUrl":"https://bank.example/","rawCookieLine":"a=SECRET"}}}}`, 0},
		{"Audits.issueAdded", `{"issue":{"details":{"cookieIssueDetails":{"cookieUrl":"https://shop.example/","rawCookieLine":"b=OPEN"}}}}`, 1},
	} {
		tried[event.method] = true
		got := sift(sieve, event.method, event.params)
		if strings.Contains(got, "SECRET") || strings.Count(got, "OPEN") != event.open || !strings.HasSuffix(got, `"sessionId":"S"}`) {
			t.Errorf("%s became %s", event.params, got)
		}
	}
	if len(tried) != len(carriers) {
		t.Errorf("only %v were tried", tried)
	}
}

func TestAnEventOfAnyShapeIsSiftedOrDropped(t *testing.T) {
	for method := range carriers {
		if got := sift(&Sieve{}, method, `{"request":7,"headers":[],"response":"","timestamp":12345678901234567890.5}`); !strings.Contains(got, "12345678901234567890.5") {
			t.Errorf("%s became %s", method, got)
		}
		if got := sift(&Sieve{}, method, `null`); got != "" {
			t.Errorf("%s with no parameters became %s", method, got)
		}
	}
}
