package quiet

import (
	"context"
	"log/slog"

	"tabwarden/chrome/cdp"
)

// listen lets our world hear events in a frame that may run no scripts. Chrome grants that to a
// world with a content policy of its own. The page's scripts stay off.
func (f frame) listen() {
	f.send("Page.createIsolatedWorld", cdp.Object{"frameId": f.id, "worldName": f.tab.world, "contentSecurityPolicy": ""})
}

// reveal hands our world the closed shadow trees that the focus or a finger is in. See world/unseen.js.
func (f frame) reveal() {
	ctx, cancel := context.WithTimeout(f.tab.ctx, framePatience)
	defer cancel()
	for {
		if more, err := f.revealNext(ctx); !more {
			if err != nil {
				slog.Debug("a closed shadow tree was not looked into", "error", err)
			}
			return
		}
	}
}

func (f frame) revealNext(ctx context.Context) (found bool, err error) {
	type remote struct{ ObjectID string }
	var reply struct {
		Result, Object remote
		Node           struct{ ShadowRoots []struct{ BackendNodeID int } }
	}
	call := func(method string, params cdp.Object) error {
		return f.tab.conn.Call(ctx, f.session, method, params, &reply)
	}
	release := func(object remote) { f.send("Runtime.releaseObject", cdp.Object{"objectId": object.ObjectID}) }

	if err := call("Runtime.evaluate", cdp.Object{"expression": invocation("nextHost"), "contextId": f.context}); err != nil || reply.Result.ObjectID == "" {
		return false, err
	}
	defer release(reply.Result)
	if err := call("DOM.describeNode", cdp.Object{"objectId": reply.Result.ObjectID}); err != nil || len(reply.Node.ShadowRoots) == 0 {
		return false, err
	}
	if err := call("DOM.resolveNode", cdp.Object{"backendNodeId": reply.Node.ShadowRoots[0].BackendNodeID, "executionContextId": f.context}); err != nil {
		return false, err
	}
	defer release(reply.Object)
	err = call("Runtime.callFunctionOn", cdp.Object{"objectId": reply.Object.ObjectID, "functionDeclaration": "function () { tabwarden.reveal(this) }"})
	return err == nil, err
}
