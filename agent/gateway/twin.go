package gateway

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/sites/fence"
	"tabwarden/chrome/cdp"
)

// twin is the browser session in a private Chrome that stands behind one of a client's own. To the
// client the two are one, with one id.
type twin struct {
	*cdp.Conn
	*privateChrome
	release func()
	side    *privateSide
	of      *attachment

	shown map[string]bool // the targets that discovery has told the client of
	asked sync.Map        // the callKey of each call in the browser session that awaits its reply
}

// sessionOf is the private Chrome's id for one of the client's DevTools sessions.
func (t *twin) sessionOf(a *attachment) string {
	if a == t.of {
		return ""
	}
	return a.id
}

func (t *twin) forward(r *request) error {
	call := r.call
	if call.session = t.sessionOf(r.on); r.on == t.of {
		t.asked.Store(r.key, nil)
		r.c.whenAnswered(r.key, func() { t.asked.Delete(r.key) })
	}
	var context string
	if r.method == "Target.disposeBrowserContext" {
		if _, err := call.read(cdp.Object{"browserContextId": &context}); err != nil {
			return err
		}
		r.c.whenAnswered(r.key, func() {
			t.side.mu.Lock()
			defer t.side.mu.Unlock()
			delete(t.side.contexts, context)
		})
	}
	return t.Relay(r.c.ctx, int(call.id), call.session, call.method, call.params)
}

// serve relays until the client or the private Chrome has gone.
func (t *twin) serve() {
	c := t.side.c
	defer context.AfterFunc(c.ctx, t.Close)()
	<-t.Done()
	t.release()
	if t.side.whole {
		c.hangUp()
	} else {
		t.bury()
	}
}

func (t *twin) fromChrome(m cdp.Message) {
	c, on := t.side.c, t.of
	if m.Session != "" {
		if on = t.side.find(m.Session); on == nil {
			return
		}
	}
	if m.Method == "" {
		c.explainAbort(callKey{on.id, m.ID}, m)
	}
	if m.Method == "" && !c.settle(callKey{on.id, m.ID}) || m.Method != "" && !t.screen(on, m) {
		return
	}
	if on == t.of {
		m = m.In(on.id)
	}
	c.pass(on, m)
}

// screen notes what an event changes, and says whether the client is to get it.
func (t *twin) screen(on *attachment, m cdp.Message) bool {
	type event struct {
		SessionID, TargetID string
		TargetInfo          cdp.Target
	}
	switch m.Method {
	case "Target.attachedToTarget":
		e := cdp.Params[event](m)
		return t.attached(on, e.SessionID, e.TargetInfo)
	case "Target.detachedFromTarget":
		if gone := t.side.find(cdp.Params[event](m).SessionID); gone != nil {
			t.detached(gone)
		}
		return false
	case "Target.targetCreated", "Target.targetInfoChanged", "Target.targetDestroyed", "Target.targetCrashed":
		if on != t.of {
			return true
		}
		e := cdp.Params[event](m)
		id := cmp.Or(e.TargetID, e.TargetInfo.ID)
		shown := t.shown[id] || m.Method == "Target.targetCreated" && t.side.shows(e.TargetInfo)
		if t.shown[id] = shown; !shown || m.Method == "Target.targetDestroyed" {
			delete(t.shown, id)
		}
		return shown
	case "Browser.downloadWillBegin", "Browser.downloadProgress":
		t.chrome.Note(m)
	case "Runtime.executionContextCreated", "Runtime.executionContextDestroyed", "Runtime.executionContextsCleared":
		on.contexts.note(m)
	}
	return true
}

func (t *twin) attached(on *attachment, session string, target cdp.Target) (welcome bool) {
	if fence.IsPart(target) || on == t.of && !t.side.shows(target) {
		t.Send(session, "Runtime.runIfWaitingForDebugger", nil)
		t.Send(t.sessionOf(on), "Target.detachFromTarget", cdp.Object{"sessionId": session})
		return false
	}
	a := &attachment{id: session, parent: on, target: target.ID, caller: policy.CallerOn(target.Type), place: targets.Place{Kind: targets.Private}, twin: t}
	a.settingUp.Store(true)
	t.side.mu.Lock()
	defer t.side.mu.Unlock()
	t.side.sessions[session] = a
	return true
}

func (t *twin) children(of *attachment) []*attachment {
	t.side.mu.Lock()
	defer t.side.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(t.side.sessions)), func(a *attachment) bool { return a.parent != of })
}

func (t *twin) detached(a *attachment) {
	for _, child := range t.children(a) {
		t.detached(child)
	}
	t.side.mu.Lock()
	delete(t.side.sessions, a.id)
	t.side.mu.Unlock()
	t.side.c.tellDetached(a)
}

// bury tells the client that all it had in the private Chrome has gone. Its shared tabs carry on.
func (t *twin) bury() {
	ps, c := t.side, t.side.c
	ps.mu.Lock()
	delete(ps.twins, t.of)
	maps.DeleteFunc(ps.contexts, func(_ string, maker *twin) bool { return maker == t })
	ps.mu.Unlock()
	for _, a := range t.children(t.of) {
		t.detached(a)
	}
	for target := range t.shown {
		c.emit(t.of.id, "Target.targetDestroyed", cdp.Object{"targetId": target})
	}
	for key := range t.asked.Range {
		c.reply(key.(callKey), nil, private.ErrEnded)
	}
}
