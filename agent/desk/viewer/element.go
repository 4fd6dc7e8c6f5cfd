package viewer

import (
	"context"
	_ "embed"
	"errors"
	"strings"

	"tabwarden/chrome/cdp"
)

//go:embed element.js
var elementScript string

// elementFunction calls one of the script's methods by its name.
var elementFunction = "function (name, argument) { return (\n" + strings.TrimSuffix(strings.TrimSpace(elementScript), ";") + "\n)[name].call(this, argument) }"

// maxDepth is how far into frames within frames an element is looked for.
const maxDepth = 8

// field is what an element takes.
type field string

const (
	noField   field = ""
	frame     field = "frame"
	dropdown  field = "dropdown" // a <select> whose list is not part of the page
	oneLine   field = "line"
	manyLines field = "lines"
	codeField field = "code"  // for the whole of a one-time code
	digitBox  field = "digit" // for one character of it
)

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type remoteObject struct {
	ObjectID string
	Value    any
}

// element is an element of the page or of one of its frames, which must be released.
type element struct {
	field   field
	object  string
	call    Caller // in its frame's process
	release context.CancelFunc
}

// find returns the element at a point, or else the one with the focus. If there is none, or the page
// is between two documents, that is noField.
func (h *Hands) find(at *point) *element {
	ctx, release := context.WithCancel(h.Context())
	e := &element{call: h.page.Call, release: release}
	var tree struct {
		FrameTree struct{ Frame struct{ ID string } }
	}
	err := e.call("Page.getFrameTree", nil, &tree)
	id := tree.FrameTree.Frame.ID
	for depth := 0; err == nil && depth < maxDepth; depth++ {
		err = e.findIn(ctx, h.page, id, at)
		if err == nil && e.field != frame {
			return e
		}
		var owner struct{ Node struct{ FrameID string } }
		if err == nil && at != nil {
			err = e.do("inward", at, at)
		}
		if err == nil {
			err = e.call("DOM.describeNode", cdp.Object{"objectId": e.object}, &owner)
		}
		id = owner.Node.FrameID
	}
	e.field = noField
	return e
}

func (e *element) findIn(ctx context.Context, page Page, frameID string, at *point) error {
	var (
		world           struct{ ExecutionContextID int }
		document, found struct{ Result remoteObject }
	)
	isolate := cdp.Object{"frameId": frameID, "worldName": "tabwarden-viewer"}
	err := e.call("Page.createIsolatedWorld", isolate, &world)
	if err != nil {
		e.call, err = page.Enter(ctx, frameID)
		if err == nil {
			err = e.call("Page.createIsolatedWorld", isolate, &world)
		}
	}
	if err == nil {
		err = e.call("Runtime.evaluate", cdp.Object{"expression": "document", "contextId": world.ExecutionContextID}, &document)
	}
	if err == nil {
		err = e.call("Runtime.callFunctionOn", invocation(document.Result.ObjectID, "find", at), &found)
	}
	if err != nil {
		return err
	}
	e.object = found.Result.ObjectID
	return e.do("field", nil, &e.field)
}

// do calls a method of element.js, and decodes what it returns into value unless that is nil.
func (e *element) do(method string, argument, value any) error {
	params := invocation(e.object, method, argument)
	params["returnByValue"] = true
	reply := struct {
		Result           remoteObject
		ExceptionDetails any
	}{Result: remoteObject{Value: value}}
	err := e.call("Runtime.callFunctionOn", params, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		return errors.New("the page's element has changed")
	}
	return err
}

func invocation(object, method string, argument any) cdp.Object {
	return cdp.Object{"objectId": object, "functionDeclaration": elementFunction, "arguments": []cdp.Object{{"value": method}, {"value": argument}}}
}
