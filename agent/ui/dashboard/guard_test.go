package dashboard

import (
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func TestOnlyItsOwnPageOnLoopbackIsServed(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		headers []string
		code    int
	}{
		{nil, http.StatusOK},
		{[]string{"Host", "localhost:8022", "Origin", "http://localhost:8022", "Sec-Fetch-Site", "same-origin"}, http.StatusOK},
		{[]string{"Host", "[::1]:8022", "Origin", "http://[::1]:8022"}, http.StatusOK},
		{[]string{"Host", "rebound.example:8022", "Origin", "http://rebound.example:8022"}, http.StatusForbidden},
		{[]string{"Host", "localhost.example"}, http.StatusForbidden},
		{[]string{"Host", "localhost:8022", "Origin", "http://localhost:3000"}, http.StatusForbidden},
		{[]string{"Origin", "https://site.example"}, http.StatusForbidden},
		{[]string{"Origin", "null"}, http.StatusForbidden},
		{[]string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{[]string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, http.StatusForbidden},
	} {
		if got := r.askWithKey("api/replay", "{}", c.headers...); got.code != c.code {
			t.Errorf("%q: got %d %s, want %d", c.headers, got.code, got.body, c.code)
		}
	}
	for use, code := range map[string]int{"document": http.StatusOK, "iframe": http.StatusForbidden, "script": http.StatusForbidden} {
		if got := r.ask("", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", use); got.code != code {
			t.Errorf("as another site's %s: got %d, want %d", use, got.code, code)
		}
	}
	if _, err := r.dial("http://localhost:3000"); err == nil {
		t.Error("another page has opened the socket")
	}
}

func TestEveryRouteTakesTheKey(t *testing.T) {
	r := newRig(t)
	wrong := []string{"", testSecret, keyOf("another"), keyOf(""), ticket(testSecret, time.Now().Add(time.Minute).Unix())}
	for route, body := range map[string]string{"do": `{"verb": "pause"}`, "replay": "{}", "step-picture": "1", "history": `{"range": "24h"}`, "open": "{}", "picture": "1"} {
		for _, key := range wrong {
			if got := r.ask("api/"+route, body, "Authorization", "Bearer "+key, "Cookie", "key="+keyOf(testSecret)); got.code != http.StatusUnauthorized {
				t.Errorf("%s with %q: got %d", route, key, got.code)
			}
		}
		if got := r.askWithKey("api/"+route, body); got.code != http.StatusOK && !strings.Contains(got.body, "s picture ") {
			t.Errorf("%s with the key: got %d %s", route, got.code, got.body)
		}
		if got := r.askWithKey("api/"+route, "["); got.code != http.StatusBadRequest {
			t.Errorf("%s with bad JSON: got %d", route, got.code)
		}
	}
	for _, key := range wrong {
		if _, err := r.open(key).next("state"); websocket.CloseStatus(err) != statusNoKey {
			t.Errorf("the socket with %q: %v", key, err)
		}
	}
	r.secret.Set("")
	if got := r.ask("api/replay", "{}", "Authorization", "Bearer "+keyOf("")); got.code != http.StatusUnauthorized {
		t.Errorf("with no secret: got %d", got.code)
	}
}

func TestAnAddressIsTradedForTheKeyUntilItExpires(t *testing.T) {
	r := newRig(t)
	ticketAt := func(secret string, made time.Time) string {
		address := Address(1234, secret, made)
		if strings.Contains(address, secret) || strings.Contains(address, keyOf(secret)) {
			t.Errorf("%s gives away more than a ticket", address)
		}
		return address[strings.Index(address, "#")+1:]
	}
	fresh, old := ticketAt(testSecret, time.Now()), ticketAt(testSecret, time.Now().Add(-AddressLife-2*time.Second))
	freshTime, _, _ := strings.Cut(fresh, "-")
	_, oldProof, _ := strings.Cut(old, "-")
	extended := freshTime + "-" + oldProof
	for shown, want := range map[string]string{
		fresh: keyOf(testSecret), old: "expired", extended: "revoked", fresh[:len(fresh)-1]: "cut short", "": "cut short",
		ticketAt("another", time.Now()): "revoked",
	} {
		if got := r.ask("api/enter", "null", "Authorization", "Bearer "+shown); !strings.Contains(got.body, want) || got.header.Get("Set-Cookie") != "" {
			t.Errorf("%q: got %s %v, want %s", shown, got.body, got.header, want)
		}
	}
}

func TestANewSecretShutsOpenPagesOut(t *testing.T) {
	r := newRig(t)
	page := r.open(keyOf(testSecret))
	page.hear("state", "Cart")
	r.secret.Set("another")
	if _, err := page.next("nothing"); err == nil || r.ctx.Err() != nil {
		t.Errorf("the page has stayed: %v", err)
	}
	r.open(keyOf("another")).hear("state", "Cart")
}

func TestPagesAreLimited(t *testing.T) {
	r := newRig(t)
	for range maxPages {
		r.open(keyOf(testSecret)).hear("state", "Cart")
	}
	if _, err := r.open(keyOf(testSecret)).next("state"); websocket.CloseStatus(err) != statusTooMany {
		t.Errorf("one page too many: %v", err)
	}
}

func TestThePageKeepsToItself(t *testing.T) {
	r := newRig(t)
	names, err := fs.Glob(files, "page/*")
	r.ok(err)
	loose := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.cookie|localStorage|(src|href)="(https?:)?//|@import url`)
	for _, name := range names {
		got := r.ask(strings.TrimSuffix(strings.TrimPrefix(name, "page/"), "index.html"), "")
		policy := got.header.Get("Content-Security-Policy")
		if got.code != http.StatusOK || !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: got %d with the policy %q", name, got.code, policy)
		}
		if found := loose.FindString(got.body); found != "" {
			t.Errorf("%s uses %s", name, found)
		}
	}
}

func TestThePageMayDoOnlyItsOwnActions(t *testing.T) {
	r := newRig(t)
	for action, code := range map[string]int{
		`{"verb": "close", "tab": 1, "session": "shop"}`: http.StatusOK,
		`{"verb": "close", "tab": 3}`:                    http.StatusUnprocessableEntity,
		`{"verb": "show", "tab": 3}`:                     http.StatusUnprocessableEntity,
		`{"verb": "claim", "tab": 3, "session": "shop"}`: http.StatusUnprocessableEntity,
		`{"verb": "list"}`:                               http.StatusUnprocessableEntity,
		`{"verb": "dashboard-address"}`:                  http.StatusUnprocessableEntity,
		`{"verb": "quit"}`:                               http.StatusUnprocessableEntity,
	} {
		if got := r.askWithKey("api/do", action); got.code != code || strings.Contains(got.body, "Secret") {
			t.Errorf("%s: got %d %s, want %d", action, got.code, got.body, code)
		}
	}
	if done := r.agent.done.Get(); !slices.Equal(done, []string{"close"}) {
		t.Errorf("the agent has done %v", done)
	}
}

func TestThePersonsTabIsNeverListedFilmedOrTaken(t *testing.T) {
	r := newRig(t)
	page := r.open(keyOf(testSecret))
	if state := page.hear("state", "https://shop.example/cart"); strings.Contains(state, "Secret") || strings.Contains(state, "hush") {
		t.Errorf("the state is %s", state)
	}
	page.say(message{Type: "watch", View: view{Large: map[string]int{"mine": 900}, Small: map[string]int{"mine": 90, "pay": 90}}})
	page.say(message{Type: "take", Session: "shop"})
	page.say(message{Type: "enter", Tab: "mine"})
	page.hear("left", "mine")
	opened, _ := r.agent.opened.Await(r.ctx, func(opened []string) bool { return len(opened) > 0 })
	if !slices.Equal(opened, []string{"pay"}) {
		t.Errorf("it has opened %v", opened)
	}
}
