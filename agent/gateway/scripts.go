package gateway

import (
	"bytes"
	"time"

	"tabwarden/chrome/cdp"
)

// runScript forwards a script, and notes one that may wait for as long as its page does.
func runScript(r *request) (any, error) {
	if scripts := &r.c.gateway.awaited; r.twin == nil && bytes.Contains(r.params, []byte(`"awaitPromise"`)) {
		scripts.Store(r, time.Now())
		r.c.whenAnswered(r.key, func() { scripts.Delete(r) })
	}
	return forward(r)
}

// endScripts fails the scripts that clients began in a tab before a time, and still await.
func (g *Gateway) endScripts(tab int, before time.Time, why error) {
	for r, began := range g.awaited.Range {
		if r := r.(*request); r.on.place.Tab == tab && began.(time.Time).Before(before) {
			r.answer(thrown(why), nil)
		}
	}
}

// thrown is the result of a script that has failed. Playwright would report a protocol error as a
// navigation, and an exception keeps its text.
func thrown(why error) cdp.Object {
	exception := cdp.Object{"type": "object", "subtype": "error", "className": "Error", "description": "Error: tabwarden: " + why.Error()}
	details := cdp.Object{"exceptionId": 1, "text": "Uncaught", "lineNumber": 0, "columnNumber": 0, "exception": exception}
	return cdp.Object{"result": exception, "exceptionDetails": details}
}
