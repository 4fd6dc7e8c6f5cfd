package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) }

// rig is a gateway in front of a scripted Chrome. Session "ours" has the tab OWN, session "theirs"
// FOREIGN, and the person PERSON. The first two have a frame each.
type rig struct {
	testing.TB
	*Gateway
	chrome    *scripted.Chrome
	extension *scripted.Extension
	endpoint  string // of "ours"
}

var (
	ownTab     = scripted.Tab(1, "OWN", "ours")
	foreignTab = scripted.Tab(2, "FOREIGN", "theirs")
	personTab  = scripted.Tab(3, "PERSON", "")
)

func newRig(t testing.TB, prepare ...func(*Gateway)) *rig {
	t.Helper()
	r := &rig{TB: t, Gateway: &Gateway{}, extension: &scripted.Extension{}, chrome: scripted.New(t,
		cdp.Target{ID: "OWN", Type: "page", URL: "https://shop.example/"},
		cdp.Target{ID: "OWN-FRAME", Type: "iframe", Parent: "OWN"},
		cdp.Target{ID: "FOREIGN", Type: "page"},
		cdp.Target{ID: "FOREIGN-FRAME", Type: "iframe", Parent: "FOREIGN"},
		cdp.Target{ID: "PERSON", Type: "page"},
	)}
	r.Private.Command = func(context.Context, string) ([]string, error) {
		return nil, errors.New("this test has no private Chrome")
	}
	for _, change := range prepare {
		change(r.Gateway)
	}
	r.SetRules(access.Rules{Secret: "secret"})
	r.must(r.SetChrome(t.Context(), r.chrome.Browser()))
	r.strip(ownTab, foreignTab, personTab)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	ctx, served := t.Context(), make(chan error)
	go func() { served <- r.Serve(ctx, listener) }()
	t.Cleanup(func() { r.must(<-served) })
	r.endpoint = Pass{Session: "ours"}.Endpoint(listener.Addr().(*net.TCPAddr).Port, "secret")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) strip(tabs ...model.Tab) { r.SetStrip(model.Strip{Tabs: tabs}, r.extension) }

// callsWith lists the calls of a method that have part in their parameters. The agent makes some of its own.
func callsWith(chrome *scripted.Chrome, method, part string) []*scripted.Call {
	return slices.DeleteFunc(chrome.Calls(method), func(call *scripted.Call) bool { return !strings.Contains(string(call.Params), part) })
}

// awaitWith waits for the first of those.
func (r *rig) awaitWith(method, part string) *scripted.Call {
	r.Helper()
	scripted.Eventually(r, method+" with "+part, func() bool { return len(callsWith(r.chrome, method, part)) > 0 })
	return callsWith(r.chrome, method, part)[0]
}

// rawClient is a client that keeps all that it is sent.
type rawClient struct {
	*rig
	socket *websocket.Conn

	mu     sync.Mutex
	unread []string
}

func (r *rig) dial() *rawClient {
	r.Helper()
	socket, _, err := websocket.Dial(r.Context(), r.endpoint, nil) //nolint:bodyclose // The library owns the body.
	r.must(err)
	r.Cleanup(func() { _ = socket.CloseNow() })
	c := &rawClient{rig: r, socket: socket}
	go func() {
		_ = cdp.ReadEach(socket, func(raw []byte) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.unread = append(c.unread, string(raw))
		})
	}()
	return c
}

func (c *rawClient) send(format string, args ...any) {
	c.Helper()
	c.must(c.socket.Write(context.Background(), websocket.MessageText, fmt.Appendf(nil, format, args...)))
}

func (c *rawClient) call(id int, session, method, params string) {
	c.Helper()
	c.send(`{"id":%d,"method":%q,"sessionId":%q,"params":%s}`, id, method, session, params)
}

// take returns the first unread message that has all of the parts, or "".
func (c *rawClient) take(parts ...string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, message := range c.unread {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(message, part) }) {
			c.unread = slices.Delete(c.unread, i, i+1)
			return message
		}
	}
	return ""
}

func (c *rawClient) expect(parts ...string) (message string) {
	c.Helper()
	scripted.Eventually(c, fmt.Sprint("a message with ", parts), func() bool {
		message = c.take(parts...)
		return message != ""
	})
	return message
}

// expectNo checks that no such message is among those that Chrome has sent so far.
func (c *rawClient) expectNo(parts ...string) {
	c.Helper()
	c.call(999, "", "Browser.getVersion", `{}`)
	if c.expect(`{"id":999,`); c.take(parts...) != "" {
		c.Errorf("got a message with %q", parts)
	}
}

// attached waits to be attached to a target, and returns the DevTools session.
func (c *rawClient) attached(target string) string {
	c.Helper()
	event := c.expect("Target.attachedToTarget", fmt.Sprintf(`"targetId":%q`, target))
	return cdp.Params[struct{ SessionID string }](cdp.Message{Raw: []byte(event)}).SessionID
}

const autoAttach = `{"autoAttach":true,"waitForDebuggerOnStart":true,"flatten":true}`

// connect dials as Playwright does, and returns its DevTools session with OWN.
func (r *rig) connect() (c *rawClient, own string) {
	r.Helper()
	c = r.dial()
	c.call(1000, "", "Target.setAutoAttach", autoAttach)
	c.expect(`{"id":1000,"result"`)
	return c, c.attached("OWN")
}
