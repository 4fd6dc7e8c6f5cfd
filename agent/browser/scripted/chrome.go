// Package scripted stands in for Chrome in tests of our own logic. It keeps targets and DevTools
// sessions, sends their events, and lets a test answer, fail or hold any call. It proves nothing
// about the real Chrome.
package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"tabwarden/chrome/cdp"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 20 * time.Second

// Profile is the id of the browser context that targets are in, unless they name another.
const Profile = "PROFILE"

// Chrome is the stand-in.
type Chrome struct {
	Address string

	t        testing.TB
	mu       sync.Mutex
	targets  []cdp.Target
	conns    []*Conn
	calls    []*Call
	scripts  map[string]func(*Call)
	sessions int
}

// Conn is one connection to it.
type Conn struct {
	socket      *websocket.Conn
	sessions    map[string]string // the target of each, or "" once it has ended
	discovers   bool
	holdsPopups bool
}

// New starts a Chrome with some targets, until the test ends.
func New(t testing.TB, targets ...cdp.Target) *Chrome {
	c := &Chrome{t: t, scripts: map[string]func(*Call){}}
	server := httptest.NewServer(http.HandlerFunc(c.serve))
	t.Cleanup(server.Close)
	c.Address = "ws://" + server.Listener.Addr().String()
	for _, target := range targets {
		c.Put(target)
	}
	return c
}

func (c *Chrome) serve(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	socket.SetReadLimit(-1)
	conn := &Conn{socket: socket, sessions: map[string]string{}}
	defer conn.Drop()
	c.locked(func() { c.conns = append(c.conns, conn) })
	defer c.locked(func() { c.conns = slices.DeleteFunc(c.conns, func(other *Conn) bool { return other == conn }) })
	_ = cdp.ReadEach(socket, func(raw []byte) {
		call := &Call{Conn: conn, Raw: slices.Clone(raw), chrome: c}
		_ = json.Unmarshal(raw, call) // A test may look at what was sent, whatever it is.
		var script func(*Call)
		c.locked(func() { // A test that finds a call with no script can count on its effect.
			call.Target, c.calls = conn.sessions[call.SessionID], append(c.calls, call)
			if script = c.scripts[call.Method]; script == nil {
				call.pass()
			}
		})
		if script != nil {
			script(call)
		}
	})
}

func (c *Chrome) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// On has script deal with each call of a method. A call that it does not answer stays unanswered.
func (c *Chrome) On(method string, script func(*Call)) {
	c.locked(func() { c.scripts[method] = script })
}

// Calls lists the calls so far of a method, or of all if it is "".
func (c *Chrome) Calls(method string) (calls []*Call) {
	c.locked(func() { calls = slices.Clone(c.calls) })
	return slices.DeleteFunc(calls, func(call *Call) bool { return method != "" && call.Method != method })
}

// Forget drops the record of calls.
func (c *Chrome) Forget() { c.locked(func() { c.calls = nil }) }

// Await waits for the nth call of a method, counting from 1.
func (c *Chrome) Await(method string, nth int) *Call {
	c.t.Helper()
	Eventually(c.t, fmt.Sprintf("call %d of %s", nth, method), func() bool { return len(c.Calls(method)) >= nth })
	return c.Calls(method)[nth-1]
}

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// Put adds a target, or changes one. A new page waits for any connection that holds popups.
func (c *Chrome) Put(target cdp.Target) {
	if target.Context == "" {
		target.Context = Profile
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	event, at := "Target.targetInfoChanged", c.find(target.ID)
	if at < 0 {
		event, c.targets = "Target.targetCreated", append(c.targets, target)
	} else {
		c.targets[at] = target
	}
	for _, conn := range c.conns {
		if conn.discovers {
			conn.emit("", event, cdp.Object{"targetInfo": target})
		}
		if conn.holdsPopups && at < 0 && target.Type == "page" {
			c.attach(conn, "", target, true)
		}
	}
}

// Remove destroys a target.
func (c *Chrome) Remove(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.targets = slices.DeleteFunc(c.targets, func(target cdp.Target) bool { return target.ID == id })
	for _, conn := range c.conns {
		for session, target := range conn.sessions {
			if target == id {
				conn.detach("", session)
			}
		}
		if conn.discovers {
			conn.emit("", "Target.targetDestroyed", cdp.Object{"targetId": id})
		}
	}
}

// Emit sends an event to every DevTools session with a target, or with "" to every connection's own.
func (c *Chrome) Emit(target, method string, params any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		if target == "" {
			conn.emit("", method, params)
		}
		for session, attached := range conn.sessions {
			if attached == target && target != "" {
				conn.emit(session, method, params)
			}
		}
	}
}

func (c *Chrome) find(id string) int {
	return slices.IndexFunc(c.targets, func(target cdp.Target) bool { return target.ID == id })
}

func (c *Chrome) attach(conn *Conn, parent string, target cdp.Target, waiting bool) (session string) {
	c.sessions++
	session = fmt.Sprint("S", c.sessions)
	conn.sessions[session] = target.ID
	conn.emit(parent, "Target.attachedToTarget", cdp.Object{"sessionId": session, "targetInfo": target, "waitingForDebugger": waiting})
	return session
}

func (conn *Conn) detach(parent, session string) {
	conn.sessions[session] = ""
	conn.emit(parent, "Target.detachedFromTarget", cdp.Object{"sessionId": session})
}

func (conn *Conn) emit(session, method string, params any) {
	conn.write(session, fmt.Sprintf(`"method":%q,"params":%s`, method, encode(params)))
}

// write puts the session last, as Chrome does.
func (conn *Conn) write(session, fields string) {
	if session != "" {
		fields += fmt.Sprintf(`,"sessionId":%q`, session)
	}
	_ = conn.socket.Write(context.Background(), websocket.MessageText, []byte("{"+fields+"}"))
}

// Drop ends the connection.
func (conn *Conn) Drop() { _ = conn.socket.CloseNow() }

func encode(value any) []byte {
	raw, _ := json.Marshal(value)
	return raw
}
