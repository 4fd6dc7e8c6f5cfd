package fence

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/extension"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var sections = []config.Section{
	{Deny: []string{"bank.example"}, Ask: []string{"mail.example", "chat.example"}},
	{Sessions: "dev*", Allow: []string{config.BrowserPages}},
	{Sessions: "poster", Only: []string{"social.example"}},
}

// rig is a fence whose worker takes any plan, and whose person says yes to mail.example alone.
type rig struct {
	*Fence
	t       *testing.T
	blocked func(json.RawMessage)

	mu       sync.Mutex
	commands []string
	asked    []string
	recorded []string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	rules := &latest.Value[access.Rules]{}
	rules.Set(access.Rules{Sites: access.SiteRules{Sections: sections}.Book(), DashboardPort: 7000})
	var err error
	r.Fence, err = newFence(Judge{
		Rules:  rules,
		Record: func(event activity.Event) { r.note(&r.recorded, event.URL) },
		Ask: func(_ context.Context, session, site string) bool {
			if r.note(&r.asked, site); site == "mail.example" {
				rules.Update(func(rules *access.Rules) {
					rules.Sites = access.SiteRules{Sections: sections, Granted: map[string][]string{session: {site}}}.Book()
				})
			}
			return site == "mail.example"
		},
	}, false)
	if err != nil {
		t.Fatal(err)
	}
	r.tasks.Go(func() { r.serveGate(t.Context()) })
	r.tasks.Go(func() { _ = r.keep(t.Context(), t.Context(), r) })
	t.Cleanup(r.tasks.Wait)
	if err := r.await(t.Context()); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) note(list *[]string, item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, item)
}

func (r *rig) expect(list *[]string, want ...string) {
	r.t.Helper()
	scripted.Eventually(r.t, strings.Join(want, ", "), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Equal(*list, want)
	})
}

func (r *rig) Do(_ context.Context, _ any, command string, _ ...any) error {
	r.note(&r.commands, command)
	return nil
}

func (r *rig) Listen(kind string, hear func(json.RawMessage)) {
	if kind == "block" {
		r.blocked = hear
	}
}

// visit checks the gate's status for an address, and returns where it sends the request or else what it says.
func (r *rig) visit(address string, status int) string {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodGet, address, nil)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		r.t.Errorf("%s: got status %d, want %d", address, response.StatusCode, status)
	}
	body, _ := io.ReadAll(response.Body)
	return response.Header.Get("Location") + string(body)
}

func TestTheGateExplainsARefusalAsText(t *testing.T) {
	r := newRig(t)
	if page := r.visit(r.gate.address+"one?https://www.bank.example/a?secret", http.StatusForbidden); !strings.Contains(page, "deny = &#34;bank.example&#34; under [sites]") {
		t.Errorf("got %s", page)
	}
	r.expect(&r.recorded, "https://www.bank.example/a")
}

func TestTheGateSendsARequestOnOnlyOnceChromeHasTheYes(t *testing.T) {
	r := newRig(t)
	r.visit(r.gate.address+"one?https://chat.example/", http.StatusForbidden)
	if to := r.visit(r.gate.address+"one?https://mail.example/?a=b", http.StatusTemporaryRedirect); to != "https://mail.example/?a=b" {
		t.Errorf("it was sent to %s", to)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.commands, []string{"fence", "fence"}) {
		t.Errorf("the worker got %q", r.commands)
	}
}

func TestOnlyAPageThatIsWantedRaisesAnAsk(t *testing.T) {
	r := newRig(t)
	r.visit(r.gate.evictionOf("one", "https://mail.example/"), http.StatusForbidden)
	r.visit(strings.Replace(r.gate.address, r.gate.path, "/tabwarden/guess/", 1)+"one?https://mail.example/", http.StatusNotFound)
	for _, b := range []block{{Session: "one", URL: "https://mail.example/pixel", Type: "image"}, {Session: "one", URL: "https://chat.example/frame", Type: "sub_frame"}} {
		told, _ := json.Marshal(b)
		r.blocked(told)
	}
	r.expect(&r.recorded, "https://mail.example/", "https://mail.example/pixel", "https://chat.example/frame")
	r.expect(&r.asked, "chat.example")
}

func TestATabWithNoOwnerYetIsSentOnOnceItHasOne(t *testing.T) {
	r := newRig(t)
	r.visit(r.gate.address+"?https://bank.example/", http.StatusTemporaryRedirect)
	r.expect(&r.commands, "fence", "placeNewTabs")
	r.expect(&r.recorded)
}

func TestARedirectedNavigationFailsInItsOwnTabAlone(t *testing.T) {
	r := newRig(t)
	ours, sibling, theirs := r.Navigating("one", 7), r.Navigating("one", 8), r.Navigating("two", 7)
	r.visit(r.gate.address+"one/9?https://bank.example/", http.StatusForbidden)
	r.visit(r.gate.address+"one/7?https://bank.example/", http.StatusNoContent)
	if ours.End() == nil || sibling.End() != nil || theirs.End() != nil {
		t.Error("the wrong navigation was told")
	}
	r.visit(r.gate.address+"one?https://bank.example/", http.StatusForbidden)
}

func TestNothingPassesUntilChromeHasTheRules(t *testing.T) {
	f := &Fence{Judge: Judge{Rules: &latest.Value[access.Rules]{}}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cause := errors.New("too many rules")
	if f.failure.Set(cause); !errors.Is(f.await(ctx), cause) {
		t.Error("the wait does not say why it failed")
	}
}

func TestDecide(t *testing.T) {
	r := newRig(t)
	for request, want := range map[Request]access.Access{
		{Session: "poster", URL: "https://cdn.example/"}:                  access.Closed,
		{Session: "poster", URL: "https://cdn.example/", Part: true}:      access.Open,
		{Session: "poster", URL: "https://bank.example/", Part: true}:     access.Closed,
		{Session: "poster", URL: r.gate.address + "?https://cdn.example"}: access.Open,
		{Session: "one", URL: "chrome://password-manager"}:                access.Closed,
		{Session: "one", URL: "chrome://extensions", Private: true}:       access.Closed,
		{Session: "dev 2", URL: "chrome://extensions"}:                    access.Open,
		{Session: "dev 2", URL: "chrome-extension://another/a.html"}:      access.Open,
		{Session: "dev 2", URL: extension.Origin + "ui/popup.html"}:       access.Closed,
		{Session: "dev 2", URL: "devtools://devtools/a.html"}:             access.Closed,
		{URL: "http://127.0.0.1:7000/"}:                                   access.Closed,
		{URL: "http://127.1:7000/", Part: true}:                           access.Closed,
		{URL: "view-source:http://App.localhost.:7000/"}:                  access.Closed,
		{URL: "ws://[::1]:7000/"}:                                         access.Closed,
		{URL: "http://127.0.0.1:7001/"}:                                   access.Open,
		{URL: "http://shop.example:7000/"}:                                access.Open,
	} {
		if got := r.Decide(request).Access; got != want {
			t.Errorf("%+v is %v, want %v", request, got, want)
		}
	}
}

func TestNothingPassesWhileChromeRefusesTheRules(t *testing.T) {
	r := newRig(t)
	r.hearRefusal([]byte(`"Too many rules."`))
	if err := r.await(t.Context()); r.inForce() || err == nil || !strings.Contains(err.Error(), "Too many rules") || r.Problems()[0].Code != "rules_refused" {
		t.Errorf("got %v, and %v", err, r.Problems())
	}
	r.hearRefusal([]byte(`""`))
	if !r.inForce() || r.Problems() != nil {
		t.Error("the refusal has not ended")
	}
}

func TestTheRefusalShowsNamesAsText(t *testing.T) {
	page := refusalPage("<b>WHY", errors.New("<i>LENT"))
	if !strings.Contains(page, "“&lt;b&gt;WHY”") || !strings.Contains(page, "<p>&lt;i&gt;LENT.</p>") {
		t.Error(page)
	}
}

func TestWorkersAreBypassedOnlyWhileAClosedSiteHasOne(t *testing.T) {
	b := &bypass{judge: newRig(t).Judge}
	for scope, want := range map[string]bool{
		"https://app.bank.example/":                true,
		"https://mail.example/":                    true,
		"https://shop.example/":                    false,
		"chrome-extension://" + extension.ID + "/": false,
	} {
		if got := b.needed("one", map[string]string{"1": scope}); got != want {
			t.Errorf("with a worker at %s, bypassed is %v", scope, got)
		}
	}
	if !b.needed("one", nil) {
		t.Error("workers serve before Chrome has listed them")
	}
}
