// Package scripted stands in for Chrome in tests of our own logic. It keeps targets and DevTools
// sessions, sends their events, and lets a test answer, fail or hold any call. It proves nothing
// about the real Chrome.
package scripted

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 20 * time.Second

// Profile is the id of the browser context that targets are in, unless they name another.
const Profile = "PROFILE"

// Chrome is the stand-in.
type Chrome struct {
	// Conn is the session of its pipe.
	Conn *cdp.Conn

	t        testing.TB
	mu       sync.Mutex
	targets  []cdp.Target
	conns    []*Conn
	calls    []*Call
	scripts  map[string]func(*Call)
	sessions int
	pipe     io.Writer
}

// Conn is one browser session in it, whose own DevTools session is "" here.
type Conn struct {
	chrome      *Chrome
	id          string
	parent      *Conn
	sessions    map[string]string // the target of each, or "" once it has ended
	discovers   bool
	holdsPopups bool
}

// New starts a Chrome with some targets, until the test ends.
func New(t testing.TB, targets ...cdp.Target) *Chrome {
	c := &Chrome{t: t, scripts: map[string]func(*Call){}}
	from, out := io.Pipe()
	in, to := io.Pipe()
	c.pipe, c.conns = out, []*Conn{{chrome: c, sessions: map[string]string{}}}
	c.Conn = cdp.Connect(from, to, nil)
	t.Cleanup(c.Conn.Close)
	go c.serve(bufio.NewReader(in))
	for _, target := range targets {
		c.Put(target)
	}
	return c
}

func (c *Chrome) serve(calls *bufio.Reader) {
	for {
		raw, err := calls.ReadBytes(0)
		if err != nil {
			return
		}
		call := &Call{Raw: raw[:len(raw)-1], chrome: c}
		_ = json.Unmarshal(call.Raw, call) // A test may look at what was sent, whatever it is.
		var script func(*Call)
		c.locked(func() { script = c.take(call) }) // A test that finds a call with no script can count on its effect.
		if script != nil {
			script(call)
		}
	}
}

// take records a call, and carries it out unless it has a script, which it then returns.
func (c *Chrome) take(call *Call) (script func(*Call)) {
	at := slices.IndexFunc(c.conns, func(conn *Conn) bool {
		_, within := conn.sessions[call.SessionID]
		return within || conn.id == call.SessionID
	})
	if at < 0 || len(call.Raw) == 0 {
		return nil
	}
	call.Conn = c.conns[at]
	if call.SessionID == call.Conn.id {
		call.SessionID = ""
	}
	call.Target, c.calls = call.Conn.sessions[call.SessionID], append(c.calls, call)
	script = c.scripts[call.Method]
	if script == nil {
		call.pass()
	}
	return script
}

// Invent gives one of our Conns a DevTools session with a target, and tells nobody.
func (c *Chrome) Invent(within *cdp.Conn, session, target string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		delete(conn.sessions, session)
		if conn.id == within.Session() {
			conn.sessions[session] = target
		}
	}
}

// Browser is the stand-in, as the agent has a real Chrome.
func (c *Chrome) Browser() *chrome.Browser { return &chrome.Browser{Conn: c.Conn} }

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
	session = cmp.Or(session, conn.id)
	if session != "" {
		fields += fmt.Sprintf(`,"sessionId":%q`, session)
	}
	conn.chrome.write(fields)
}

func (c *Chrome) write(fields string) { _, _ = io.WriteString(c.pipe, "{"+fields+"}\x00") }

// Drop ends the browser session.
func (conn *Conn) Drop() { conn.chrome.locked(conn.drop) }

func (conn *Conn) drop() {
	conn.chrome.conns = slices.DeleteFunc(conn.chrome.conns, func(other *Conn) bool { return other == conn })
	conn.parent.emit("", "Target.detachedFromTarget", cdp.Object{"sessionId": conn.id})
}

func encode(value any) []byte {
	raw, _ := json.Marshal(value)
	return raw
}
