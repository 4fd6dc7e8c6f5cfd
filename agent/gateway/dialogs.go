package gateway

import (
	"cmp"
	"strings"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/quiet"
	"tabwarden/chrome/cdp"
)

// screenDialog notes a dialog's opening or closing, and says whether the client is to get the event
// as it is. A question that stands for "Leave site?" is shown to it as that.
func screenDialog(c *client, v targets.View, on *attachment, m cdp.Message) bool {
	on.dialogOpen.Store(m.Method == "Page.javascriptDialogOpening")
	if dialog := cdp.Params[struct{ Type, Message string }](m); !quiet.IsLeaveQuestion(dialog.Type, dialog.Message) {
		return true
	}
	if c.mayUse(v, on) {
		params := cdp.Params[fields](m)
		params["type"], params["message"] = encode("beforeunload"), encode("")
		c.emit(on.id, m.Method, params)
	}
	return false
}

// leavePage passes on a call that leaves a page, once the client has answered any "Leave site?".
func leavePage(r *request) (any, error) {
	var (
		address, frame string
		entry          int
		question       quiet.Question
	)
	_, err := r.read(cdp.Object{"url": &address, "frameId": &frame, "entryId": &entry})
	if err != nil {
		return nil, err
	}
	guard, ctx, tab := r.c.keeper.Quiet, r.c.ctx, r.on.place.Tab
	switch r.method {
	case "Page.navigate":
		question, err = guard.BeforeNavigate(ctx, tab, cmp.Or(frame, r.on.target), address)
	case "Page.navigateToHistoryEntry":
		question = guard.BeforeTraversal(ctx, tab, entry)
	default:
		question = guard.BeforeUnload(ctx, tab)
	}
	switch {
	case err != nil:
		return nil, err
	case question == nil:
		return forward(r)
	}
	return r.later(func() (any, error) { // The answer comes in this same DevTools session.
		if err := question(ctx); err != nil {
			return nil, err
		}
		return forward(r)
	})
}

// standIn passes on a call with which a client starts or stops answering in the person's place.
func standIn(r *request) (any, error) {
	domain, verb, _ := strings.Cut(r.method, ".")
	itself := verb != "disable"
	if domain == "Page" {
		if _, err := r.read(cdp.Object{"enabled": &itself}); err != nil {
			return nil, err
		}
	}
	r.c.keeper.Quiet.StandsIn(r.c.ctx, r.on.place.Tab, domain, itself)
	return forward(r)
}
