package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"tabwarden/chrome/cdp"
)

// folderTimeout bounds how long a tab is shown while Chrome lists a folder.
const folderTimeout = 5 * time.Second

// awaitFolder is called on a file input. For one that takes a folder, it returns a promise of
// whether the next one arrives, inside an object so that the call does not wait for it.
const awaitFolder = `function () {
	if (this.webkitdirectory) return { arrived: new Promise((arrived) => {
		for (const type of ['input', 'cancel']) this.addEventListener(type, () => arrived(type === 'input' || this.files.length > 0), { once: true });
	}) };
}`

type remoteObject struct {
	ObjectID string
	Value    json.RawMessage
}

// upload sets a file input's files. Chrome lists a folder only for a tab that is showing, and
// otherwise drops the call with no word, so the tab is shown for that moment.
func upload(r *request) (any, error) {
	var files []string
	params, err := r.read(cdp.Object{"files": &files})
	if err != nil || len(files) == 0 {
		return forward(r)
	}
	const group = "tabwarden upload"
	defer r.c.chrome.Send(r.session, "Runtime.releaseObjectGroup", cdp.Object{"objectGroup": group})
	var input struct{ Object remoteObject }
	if err := params.get("objectId", &input.Object.ObjectID); err != nil {
		return nil, err
	}
	if input.Object.ObjectID == "" {
		node := fields{"objectGroup": encode(group)}
		for _, key := range []string{"nodeId", "backendNodeId"} {
			if id, named := params[key]; named {
				node[key] = id
			}
		}
		_ = r.ask("DOM.resolveNode", node, &input) // The call itself then fails, in Chrome's own words.
	}
	var watch struct{ Result remoteObject }
	err = r.ask("Runtime.callFunctionOn", cdp.Object{"objectId": input.Object.ObjectID, "functionDeclaration": awaitFolder, "objectGroup": group}, &watch)
	if err != nil || watch.Result.ObjectID == "" {
		return forward(r)
	}
	return nil, r.c.keeper.Glimpse(r.c.ctx, r.on.place.Tab, func() error { return uploadFolder(r, params, watch.Result) })
}

func uploadFolder(r *request, params fields, watch remoteObject) error {
	if !r.c.mayUse(r.c.view(), r.on) {
		return errTakenBack
	}
	ctx, cancel := context.WithTimeout(r.c.ctx, folderTimeout)
	defer cancel()
	if err := r.c.chrome.Call(ctx, r.session, r.method, params, nil); err != nil {
		return err
	}
	var arrived struct{ Result remoteObject }
	wait := cdp.Object{"objectId": watch.ObjectID, "functionDeclaration": "function () { return this.arrived }", "awaitPromise": true}
	err := r.c.chrome.Call(ctx, r.session, "Runtime.callFunctionOn", wait, &arrived)
	if errors.Is(err, context.DeadlineExceeded) || string(arrived.Result.Value) == "false" {
		return r.refusal("Chrome did not list the folder: it must have files, and the tab's window must not be minimised")
	}
	return nil // Any other error is the page's moving on, as one does that submits its form at once.
}
