package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/sites/fence"
	"tabwarden/chrome/cdp"
)

// privateConn is the browser session in a private Chrome that stands behind one of a client's own. To the
// client the two are one, with one id.
type privateConn struct {
	*cdp.Conn
	*privateChrome
	release func()
	side    *privateSide
	of      *attachment

	shown map[string]bool // the targets that discovery has told the client of
	asked sync.Map        // the callKey of each call in the browser session that awaits its reply
}

// sessionOf is the private Chrome's id for one of the client's DevTools sessions.
func (pc *privateConn) sessionOf(a *attachment) string {
	if a == pc.of {
		return ""
	}
	return a.id
}

func (*privateConn) isPrivate() bool { return true }

func (pc *privateConn) send(r *request, method string, params any) {
	pc.Send(pc.sessionOf(r.on), method, params)
}

func (pc *privateConn) askCookies(r *request, method string, params fields) (result json.RawMessage, err error) {
	err = pc.Call(r.c.ctx, pc.sessionOf(r.on), method, params, &result)
	return result, err
}

func (pc *privateConn) askBrowser(method string, params, result any) error {
	return pc.Call(pc.side.c.ctx, "", method, params, result)
}

func (pc *privateConn) siteRules() *fence.Fence { return pc.fence.Fence }

func (pc *privateConn) guardFiles() error { return pc.files.Expect(pc.side.c.ctx) }

func (pc *privateConn) relay(r *request) error {
	call := r.call
	call.session = pc.sessionOf(r.on)
	if r.on == pc.of {
		pc.asked.Store(r.key, nil)
		r.c.whenAnswered(r.key, func() { pc.asked.Delete(r.key) })
	}
	var context string
	if r.method == "Target.disposeBrowserContext" {
		if _, err := call.read(cdp.Object{"browserContextId": &context}); err != nil {
			return err
		}
		r.c.whenAnswered(r.key, func() {
			pc.side.mu.Lock()
			defer pc.side.mu.Unlock()
			delete(pc.side.contexts, context)
		})
	}
	return pc.Relay(r.c.ctx, int(call.id), call.session, call.method, call.params)
}

// serve relays until the client or the private Chrome has gone.
func (pc *privateConn) serve() {
	c := pc.side.c
	defer context.AfterFunc(c.ctx, pc.Close)()
	<-pc.Done()
	pc.release()
	if pc.side.whole {
		c.hangUp()
	} else {
		pc.reportEnd()
	}
}

func (pc *privateConn) fromChrome(m cdp.Message) {
	c, on := pc.side.c, pc.of
	if m.Session != "" {
		on = pc.side.find(m.Session)
		if on == nil {
			return
		}
	}
	var passes bool
	if key := (callKey{on.id, m.ID}); m.Method == "" {
		c.explainAbort(key, m)
		passes = c.settle(key)
	} else {
		passes = pc.screen(on, m)
	}
	if !passes {
		return
	}
	if on == pc.of {
		m = m.In(on.id)
	}
	c.pass(on, m)
}

// screen notes what an event changes, and says whether the client is to get it.
func (pc *privateConn) screen(on *attachment, m cdp.Message) bool {
	type event struct {
		SessionID, TargetID string
		TargetInfo          cdp.Target
	}
	switch m.Method {
	case "Target.attachedToTarget":
		e := cdp.Params[event](m)
		return pc.attached(on, e.SessionID, e.TargetInfo)
	case "Target.detachedFromTarget":
		if gone := pc.side.find(cdp.Params[event](m).SessionID); gone != nil {
			pc.detached(gone)
		}
		return false
	case "Target.targetCreated", "Target.targetInfoChanged", "Target.targetDestroyed", "Target.targetCrashed":
		if on != pc.of {
			return true
		}
		e := cdp.Params[event](m)
		id := cmp.Or(e.TargetID, e.TargetInfo.ID)
		shown := pc.shown[id] || m.Method == "Target.targetCreated" && pc.side.shows(e.TargetInfo)
		pc.shown[id] = shown
		if !shown || m.Method == "Target.targetDestroyed" {
			delete(pc.shown, id)
		}
		return shown
	case "Browser.downloadWillBegin", "Browser.downloadProgress":
		pc.chrome.Note(m)
	case "Runtime.executionContextCreated", "Runtime.executionContextDestroyed", "Runtime.executionContextsCleared":
		on.contexts.note(m)
	}
	return true
}

func (pc *privateConn) attached(on *attachment, session string, target cdp.Target) (welcome bool) {
	if fence.IsPart(target) || on == pc.of && !pc.side.shows(target) {
		pc.Send(session, "Runtime.runIfWaitingForDebugger", nil)
		pc.Send(pc.sessionOf(on), "Target.detachFromTarget", cdp.Object{"sessionId": session})
		return false
	}
	a := &attachment{id: session, parent: on, target: target.ID, caller: policy.CallerOn(target.Type), place: targets.Place{Kind: targets.Private}, through: pc}
	a.settingUp.Store(true)
	pc.side.mu.Lock()
	defer pc.side.mu.Unlock()
	pc.side.sessions[session] = a
	return true
}

func (pc *privateConn) children(of *attachment) []*attachment {
	pc.side.mu.Lock()
	defer pc.side.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(pc.side.sessions)), func(a *attachment) bool { return a.parent != of })
}

func (pc *privateConn) detached(a *attachment) {
	for _, child := range pc.children(a) {
		pc.detached(child)
	}
	pc.side.mu.Lock()
	delete(pc.side.sessions, a.id)
	pc.side.mu.Unlock()
	pc.side.c.tellDetached(a)
}

// reportEnd tells the client that all it had in the private Chrome has gone. Its shared tabs carry on.
func (pc *privateConn) reportEnd() {
	ps, c := pc.side, pc.side.c
	ps.mu.Lock()
	delete(ps.conns, pc.of)
	maps.DeleteFunc(ps.contexts, func(_ string, maker *privateConn) bool { return maker == pc })
	ps.mu.Unlock()
	for _, a := range pc.children(pc.of) {
		pc.detached(a)
	}
	for target := range pc.shown {
		c.emit(pc.of.id, "Target.targetDestroyed", cdp.Object{"targetId": target})
	}
	for key := range pc.asked.Range {
		c.reply(key.(callKey), nil, private.ErrEnded)
	}
}
