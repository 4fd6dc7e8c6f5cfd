package gateway

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

func (r *request) paused() bool {
	return r.rule.Effect != policy.Harmless && r.c.gateway.rules.Get().Pauses(r.c.session)
}

// whilePaused keeps a call from Chrome, in a way that leaves its client working after the pause.
func whilePaused(r *request) (any, error) {
	switch r.rule.Action {
	case policy.AddScript:
		return addScriptWhilePaused(r)
	case policy.RunScript:
		return runScriptWhilePaused(r)
	}
	return nil, r.pauseRefusal()
}

func (r *request) pauseRefusal() error {
	return r.refusal(fmt.Sprintf("the person has paused session %q; wait until they resume it", r.c.session))
}

// onlyComments matches the script with which clients make a world for themselves in each new page.
var onlyComments = regexp.MustCompile(`^(//[^\n\r\x{2028}\x{2029}]*)?$`)

// addScriptWhilePaused makes a script for a new page wait for the pause to end, since a client that
// cannot set a page up gives that page up for good.
func addScriptWhilePaused(r *request) (any, error) {
	var source string
	switch _, err := r.read(cdp.Object{"source": &source}); {
	case err != nil:
		return nil, err
	case onlyComments.MatchString(source):
		return addScript(r)
	case !r.on.settingUp.Load():
		return nil, r.pauseRefusal()
	}
	r.enqueue(&r.on.afterPause, func() (any, error) {
		if _, resumed := r.c.gateway.rules.Await(r.c.ctx, func(rules access.Rules) bool { return !rules.Pauses(r.c.session) }); !resumed {
			return nil, r.c.ctx.Err()
		}
		return addScript(r)
	})
	return nil, errLater
}

func runScriptWhilePaused(r *request) (any, error) {
	var context int
	if _, err := r.read(cdp.Object{"contextId": &context, "executionContextId": &context}); err != nil {
		return nil, err
	}
	r.answer(thrown(r.pauseRefusal()), nil)
	// Playwright and Puppeteer set each context up once, and remember a failure for as long as it
	// lasts. So they are told that it is a new one.
	if created, known := r.on.contexts.find(context); known {
		r.c.emit(r.session, "Runtime.executionContextDestroyed", cdp.Object{"executionContextId": context, "executionContextUniqueId": created.UniqueID})
		r.c.emit(r.session, "Runtime.executionContextCreated", cdp.Object{"context": created.raw})
	}
	return nil, errLater
}

// contexts are the execution contexts that a DevTools session has been told of, by id.
type contexts struct{ sync.Map }

type executionContext struct {
	ID       int
	UniqueID string
	raw      json.RawMessage
}

func (cs *contexts) find(id int) (executionContext, bool) {
	found, _ := cs.Load(id)
	context, known := found.(executionContext)
	return context, known
}

func (cs *contexts) note(m cdp.Message) {
	event := cdp.Params[struct {
		Context            json.RawMessage
		ExecutionContextID int
	}](m)
	switch context := (executionContext{raw: event.Context}); m.Method {
	case "Runtime.executionContextCreated":
		if json.Unmarshal(event.Context, &context) == nil {
			cs.Store(context.ID, context)
		}
	case "Runtime.executionContextDestroyed":
		cs.Delete(event.ExecutionContextID)
	default:
		cs.Clear()
	}
}

// thrown is the result of a script that has failed. Playwright would report a protocol error as a
// navigation, and an exception keeps its text.
func thrown(why error) cdp.Object {
	exception := cdp.Object{"type": "object", "subtype": "error", "className": "Error", "description": "Error: tabwarden: " + why.Error()}
	details := cdp.Object{"exceptionId": 1, "text": "Uncaught", "lineNumber": 0, "columnNumber": 0, "exception": exception}
	return cdp.Object{"result": exception, "exceptionDetails": details}
}
