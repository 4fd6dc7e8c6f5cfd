package quiet

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// hear takes each of Chrome's events. It never waits for a call.
func (g *Guard) hear(m cdp.Message) {
	found, _ := g.parts.Load(m.Session)
	p, _ := found.(*part)
	switch m.Method {
	case "Target.attachedToTarget":
		g.attached(p, m)
	case "Target.detachedFromTarget":
		g.detached(cdp.Params[struct{ SessionID string }](m).SessionID)
	case "Target.targetCreated":
		if page := cdp.Params[struct{ TargetInfo cdp.Target }](m).TargetInfo; page.Opener == "" && page.Subtype == "" {
			g.openings.created(page.ID)
		} else if page.CanAccessOpener {
			g.popups.Store(page.ID, page.Opener)
		}
	case "Target.targetDestroyed":
		g.popups.Delete(cdp.Params[struct{ TargetID string }](m).TargetID)
	case "Fetch.requestPaused":
		if p != nil {
			g.intercepted(p, m)
		} else {
			g.requestPaused(m)
		}
	case "Browser.downloadWillBegin":
		g.downloadBegan(cdp.Params[struct{ FrameID string }](m).FrameID)
	default:
		if p != nil {
			p.track(m)
			g.react(p, m)
		}
	}
}

func (g *Guard) attached(parent *part, m cdp.Message) {
	event := cdp.Params[struct {
		SessionID  string
		TargetInfo cdp.Target
	}](m)
	p := &part{session: event.SessionID, top: m.Session == ""}
	switch {
	case event.TargetInfo.Type == "browser": // It is a stall's.
		return
	case p.top:
		if p.tab = g.tabOfPage(event.TargetInfo.ID); p.tab == nil {
			g.conn.Load().Detach(p.session) // It was taken back meanwhile.
			return
		}
		p.attached, p.detached = context.WithCancel(context.Background())
	case parent == nil:
		return
	default:
		p.tab = parent.tab
		p.attached, p.detached = context.WithCancel(parent.attached)
	}
	g.parts.Store(p.session, p)
	context.AfterFunc(p.attached, func() {
		g.parts.Delete(p.session)
		p.tab.dropFrames(func(f frame) bool { return f.part == p })
	})
	go p.keep()
}

func (g *Guard) detached(session string) {
	if p, ok := g.parts.Load(session); ok {
		p.(*part).detached()
	}
}

// track follows a part's frames.
func (p *part) track(m cdp.Message) {
	t := p.tab
	switch m.Method {
	case "Runtime.executionContextCreated":
		context := cdp.Params[struct {
			Context struct {
				ID      int
				Name    string
				AuxData struct{ FrameID string }
			}
		}](m).Context
		switch f := (frame{part: p, id: context.AuxData.FrameID, context: context.ID}); {
		case context.Name == t.world:
			t.addFrame(f)
		case strings.HasPrefix(context.Name, worldPrefix) && t.ctx.Err() == nil: // An agent that was killed has left it switched on.
			f.tell("configure", state{})
		}
	case "Runtime.executionContextDestroyed":
		gone := cdp.Params[struct{ ExecutionContextID int }](m).ExecutionContextID
		t.dropFrames(frame{part: p, context: gone}.is)
	case "Runtime.executionContextsCleared":
		t.dropFrames(func(f frame) bool { return f.part == p })
	case "Page.frameNavigated", "Page.navigatedWithinDocument":
		event := cdp.Params[struct {
			Frame        struct{ ID, URL string }
			FrameID, URL string
		}](m)
		if cmp.Or(event.Frame.ID, event.FrameID) == t.page {
			t.edit(func() {
				if t.address = cmp.Or(event.Frame.URL, event.URL); m.Method == "Page.frameNavigated" {
					t.loading.arrived(t.address)
					t.departure = departure{}
				}
			})
		}
	}
}

// react answers a page's requests, and undoes what its scripts could not prevent.
func (g *Guard) react(p *part, m cdp.Message) {
	switch m.Method {
	case "Page.frameStartedNavigating":
		g.trackDeparture(p, m)
	case "Debugger.paused":
		g.paused(p, m)
	case "Page.frameRequestedNavigation":
		g.trackDeparture(p, m)
		where := cdp.Params[struct{ Disposition string }](m).Disposition
		missed := where == "newWindow" || where == "newTab" && !g.openings.requested(p.tab.page)
		if missed && p.tab.state.Get().Behind { // With a modifier, Chrome sends no Page.windowOpen.
			g.keyboard.expectTheft()
		}
	case "Runtime.bindingCalled":
		event := cdp.Params[struct {
			ExecutionContextID int
			Payload            string
		}](m)
		g.answer(p.frameAt(event.ExecutionContextID), event.Payload)
	}
	if !p.tab.state.Get().Behind {
		return
	}
	switch m.Method {
	case "Page.windowOpen":
		g.keyboard.expectTheft()
	case "Page.javascriptDialogOpening":
		g.dialogOpened(p, cdp.Params[struct{ Type string }](m).Type)
	case "Page.fileChooserOpened":
		g.wanted(p.tab, "file")
	}
}

// answer serves the kit's `request`.
func (g *Guard) answer(f frame, payload string) {
	var request struct {
		ID     int
		Kind   string
		Detail json.RawMessage
	}
	if json.Unmarshal([]byte(payload), &request) != nil || f.tab.ctx.Err() != nil {
		return
	}
	reply := func(value any) { f.tell("answer", request.ID, value) }
	var (
		value any = true
		text  string
	)
	_ = json.Unmarshal(request.Detail, &text) // Not every kind has one.
	switch request.Kind {
	case "state":
		value = f.tab.state.Get()
	case "wanted":
		g.wanted(f.tab, text)
	case "open":
		g.open(f, request.Detail)
	case "hurry":
		if f.tab.state.Get().Behind {
			g.keyboard.expectTheft()
		}
	case "listen":
		f.listen()
	case "reveal":
		f.tab.meanwhile(func() { f.reveal(); reply(true) })
		return
	case "listener", "mayObject":
		f.noteListener(request.Kind == "mayObject")
		f.tab.meanwhile(func() { g.Ready(f.tab.ctx, f.tab.id) })
	case "leave":
		f.tab.meanwhile(func() { f.askToLeave(text) })
	case "copy":
		g.clipboards.Store(f.tab.session(), request.Detail)
	case "read":
		value = g.clipboardOf(f.tab)
	}
	reply(value)
}

// downloadBegan keeps the bubble of a session's download from opening over the person's tab.
func (g *Guard) downloadBegan(frameID string) {
	t := g.tabOfPage(cmp.Or(g.OpenerOf(cdp.Target{ID: frameID}), frameID))
	for _, other := range g.tabs.Get() {
		if slices.ContainsFunc(other.allFrames(), func(f frame) bool { return f.id == frameID }) {
			t = other
		}
	}
	if t != nil && t.state.Get().Behind {
		go g.order(context.WithoutCancel(t.ctx), "hushDownloads") // A tab that only downloads is closed at once.
	}
}
