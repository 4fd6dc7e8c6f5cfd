package guard

import (
	"cmp"
	"encoding/json"

	"tabwarden/chrome/cdp"
)

// hear takes each of Chrome's events. It never waits for a call.
func (g *Guard) hear(conn *cdp.Conn, m cdp.Message) {
	switch m.Method {
	case "Target.detachedFromTarget":
		if p, ok := g.parts.Load(cdp.Params[struct{ SessionID string }](m).SessionID); ok {
			p.(*part).detached()
		}
	case "Target.targetCreated":
		if page := cdp.Params[struct{ TargetInfo cdp.Target }](m).TargetInfo; page.CanAccessOpener {
			g.popups.Store(page.ID, page.Opener)
		} else if page.Opener == "" && page.Subtype == "" {
			g.openings.created(page.ID)
		}
	case "Target.targetDestroyed":
		g.popups.Delete(cdp.Params[struct{ TargetID string }](m).TargetID)
	case "Fetch.requestPaused":
		g.requestPaused(conn, m)
	case "Browser.downloadWillBegin":
		g.downloadBegan(cdp.Params[struct{ FrameID string }](m).FrameID)
	default:
		if p, ok := g.parts.Load(m.Session); ok {
			p.(*part).tab.changes.Hear(m)
			g.track(p.(*part), m)
			g.react(p.(*part), m)
		}
	}
}

// track follows a part's frames, and answers them.
func (g *Guard) track(p *part, m cdp.Message) {
	t := p.tab
	inContext := func(f frame) bool {
		return f.part == p && f.context == cdp.Params[struct{ ExecutionContextID int }](m).ExecutionContextID
	}
	switch m.Method {
	case "Target.attachedToTarget":
		go g.addPart(p.attached, t, cdp.Params[struct{ SessionID string }](m).SessionID, false).keep()
	case "Runtime.executionContextCreated":
		context := cdp.Params[struct {
			Context struct {
				ID      int
				Name    string
				AuxData struct{ FrameID string }
			}
		}](m).Context
		if f := (frame{p, context.AuxData.FrameID, context.ID}); context.Name == worldName {
			t.dropFrames(func(older frame) bool { return older.part == p && older.id == f.id }) // An earlier guard's world comes first.
			t.edit(func() { t.frames = append(t.frames, f) })
		}
	case "Runtime.executionContextDestroyed":
		t.dropFrames(inContext)
	case "Runtime.executionContextsCleared":
		t.dropFrames(func(f frame) bool { return f.part == p })
	case "Runtime.bindingCalled":
		for _, f := range t.findFrames(inContext) {
			g.answer(f, cdp.Params[struct{ Payload string }](m).Payload)
		}
	case "Page.frameNavigated":
		if page := cdp.Params[struct{ Frame struct{ ID, URL string } }](m).Frame; page.ID == t.page {
			t.edit(func() { t.address = page.URL })
			t.arrived()
			p.hidePasskeys()
		}
	}
}

// react undoes what a tab behind does to the person's desk.
func (g *Guard) react(p *part, m cdp.Message) {
	t := p.tab
	if !t.state.Get().Behind {
		return
	}
	switch m.Method {
	case "Page.frameRequestedNavigation":
		if where := cdp.Params[struct{ Disposition string }](m).Disposition; where == "currentTab" {
			t.noteNavigation(m)
		} else if where != "download" && !g.openings.requested(t.page) { // With a modifier, Chrome sends no Page.windowOpen.
			g.keyboard.expectTheft()
		}
	case "Page.frameStartedNavigating":
		t.noteNavigation(m)
	case "Page.windowOpen":
		g.keyboard.expectTheft()
	case "Page.javascriptDialogOpening":
		g.dialogOpened(p, m)
	case "Page.fileChooserOpened":
		g.wanted(t, "file")
	}
}

// answer serves the kit's `request`.
func (g *Guard) answer(f frame, payload string) {
	var request struct {
		ID       int
		Kind     string
		What     string
		Contents map[string]string
	}
	if json.Unmarshal([]byte(payload), &request) != nil || f.tab.ctx.Err() != nil {
		return
	}
	var value any = true
	switch request.Kind {
	case "wanted":
		g.wanted(f.tab, request.What)
	case "exempt":
		f.exempt()
	case "copy":
		g.clipboards.Store(f.tab.asSeen().Session(), request.Contents)
	case "read":
		value = g.clipboardOf(f.tab)
	}
	f.send("Runtime.evaluate", f.evaluation("answer", request.ID, value))
}

// downloadBegan keeps the bubble of a session's download from opening over the person's tab.
func (g *Guard) downloadBegan(id string) {
	page := cmp.Or(g.openings.openerOf(id), id)
	for _, t := range g.tabs.Get() {
		if t.state.Get().Behind && len(t.findFrames(func(f frame) bool { return f.id == page })) > 0 {
			go g.order("hushDownloads")
		}
	}
}
