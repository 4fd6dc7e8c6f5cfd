package scripted

import (
	"encoding/json"
	"fmt"
	"slices"

	"tabwarden/chrome/cdp"
)

// Call is a call that has reached the scripted Chrome.
type Call struct {
	ID        int
	Method    string
	SessionID string
	Params    json.RawMessage

	Conn   *Conn  `json:"-"`
	Target string `json:"-"` // of its DevTools session
	Raw    []byte `json:"-"`
	chrome *Chrome
}

// Reply answers the call.
func (c *Call) Reply(result any) {
	c.Conn.write(c.SessionID, fmt.Sprintf(`"id":%d,"result":%s`, c.ID, encode(result)))
}

// Fail answers the call with an error.
func (c *Call) Fail(message string) {
	c.Conn.write(c.SessionID, fmt.Sprintf(`"id":%d,"error":%s`, c.ID, encode(cdp.Error{Code: -32000, Message: message})))
}

// Pass answers as the scripted Chrome does when it has no script: it carries out the Target
// domain's main calls, and says that any other has succeeded.
func (c *Call) Pass() { c.chrome.locked(c.pass) }

func (c *Call) pass() {
	var params struct {
		TargetID, SessionID string
		Discover            bool
		Filter              []struct{ Type string }
	}
	_ = json.Unmarshal(c.Params, &params)
	chrome, result := c.chrome, cdp.Object{}
	if target, known := c.Conn.sessions[c.SessionID]; known && target == "" {
		chrome.write(fmt.Sprintf(`"id":%d,"error":{"code":-32001,"message":"Session with given id not found."}`, c.ID))
		return
	}
	at := chrome.find(params.TargetID)
	if at < 0 && params.TargetID != "" {
		c.Fail("No target with given id found")
		return
	}
	switch c.Method {
	case "Target.getTargetInfo":
		if at >= 0 {
			result["targetInfo"] = chrome.targets[at]
		}
	case "Target.getTargets":
		result["targetInfos"] = slices.DeleteFunc(slices.Clone(chrome.targets), func(target cdp.Target) bool {
			return !slices.ContainsFunc(params.Filter, func(entry struct{ Type string }) bool { return entry.Type == "" || entry.Type == target.Type })
		})
	case "Target.attachToTarget":
		if at >= 0 {
			result["sessionId"] = chrome.attach(c.Conn, c.SessionID, chrome.targets[at], false)
		}
	case "Target.attachToBrowserTarget":
		chrome.sessions++
		conn := &Conn{chrome: chrome, id: fmt.Sprint("B", chrome.sessions), parent: c.Conn, sessions: map[string]string{}}
		chrome.conns, result["sessionId"] = append(chrome.conns, conn), conn.id
		c.Conn.emit(c.SessionID, "Target.attachedToTarget", cdp.Object{"sessionId": conn.id, "targetInfo": cdp.Target{Type: "browser"}})
	case "Target.detachFromTarget":
		if at := slices.IndexFunc(chrome.conns, func(conn *Conn) bool { return conn.id == params.SessionID }); at > 0 {
			chrome.conns[at].drop()
		}
		if c.Conn.sessions[params.SessionID] != "" {
			c.Conn.detach(c.SessionID, params.SessionID)
		}
	case "Target.setAutoAttach":
		c.Conn.holdsPopups = c.Conn.holdsPopups || c.SessionID == ""
	case "Target.setDiscoverTargets":
		c.Conn.discovers = params.Discover
		for _, target := range chrome.targets {
			c.Conn.emit(c.SessionID, "Target.targetCreated", cdp.Object{"targetInfo": target})
		}
	}
	c.Reply(result)
}
