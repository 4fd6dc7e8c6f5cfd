package guard

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/changes"
	"tabwarden/chrome/cdp"
)

// worldName is that of our isolated world. Chrome makes a new one for each DevTools session.
const worldName = "tabwarden guard"

var (
	//go:embed page.js
	pageScript string
	//go:embed kit.js
	kitScript string
	//go:embed world
	worldFiles embed.FS
)

// worldScript is the kit, and the scripts that are functions of it.
var worldScript = sync.OnceValue(func() string {
	scripts := []string{changes.Script}
	names, _ := fs.Glob(worldFiles, "world/*.js")
	for _, name := range names {
		source, _ := worldFiles.ReadFile(name)
		scripts = append(scripts, string(source))
	}
	return "{ const kit = " + kitScript + "();\n" + strings.Join(scripts, "(kit);\n") + "(kit) }"
})

// part is our DevTools session with a tab's page, or with one of its frames that another process runs.
type part struct {
	tab      *tab
	session  string
	top      bool
	attached context.Context // ends with the DevTools session
	detached context.CancelFunc
}

func (g *Guard) attach(t *tab) {
	session, err := t.conn.Attach(context.WithoutCancel(t.ctx), t.page) // Giving up would leave a session that nobody knows of.
	if err != nil {
		logFailure("attaching to a tab", err)
		return
	}
	send := func(method string, params any) { t.conn.Send(session, method, params) }
	t.changes = g.host.Changes.Watch(func() string { return t.asSeen().Session() }, t.id, t.page, send)
	defer t.changes.Close()
	p := g.addPart(context.Background(), t, session, true)
	defer p.detached()
	p.keep()
	askAll[any](context.Background(), t.allFrames(), "stop") // One that is too busy stops when it finds the agent gone.
	t.conn.Detach(session)
}

func (g *Guard) addPart(parent context.Context, t *tab, session string, top bool) *part {
	p := &part{tab: t, session: session, top: top}
	p.attached, p.detached = context.WithCancel(parent)
	g.parts.Store(session, p)
	context.AfterFunc(p.attached, func() {
		g.parts.Delete(session)
		t.dropFrames(func(f frame) bool { return f.part == p })
	})
	return p
}

func (p *part) send(method string, params any) { p.tab.conn.Send(p.session, method, params) }

func (p *part) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.attached, cancel)() // Chrome answers nothing in a session that has ended.
	return p.tab.conn.Call(ctx, p.session, method, params, result)
}

func inWorld(source string) cdp.Object {
	return cdp.Object{"source": source, "worldName": worldName, "runImmediately": true}
}

func scriptsFor(s state) []cdp.Object {
	return []cdp.Object{inWorld(worldScript()), inWorld(invocation("configure", s)), {"source": pageScript, "runImmediately": true}}
}

// ScriptsBeside returns the scripts that guard a page's new popup until its own guard takes their place.
func (g *Guard) ScriptsBeside(opener string) []cdp.Object {
	if t := g.tabOfPage(opener); t != nil && t.state.Get().Behind {
		return scriptsFor(t.state.Get())
	}
	return nil
}

// keep installs the scripts, and keeps them told of the tab's state until the part or its guard ends.
func (p *part) keep() {
	const addScript = "Page.addScriptToEvaluateOnNewDocument"
	ctx, cancel := context.WithCancel(p.tab.ctx)
	defer cancel()
	defer context.AfterFunc(p.attached, cancel)()

	// A new frame answers nothing until it has been let go, so none of this can wait for a reply.
	told := p.tab.state.Get()
	p.send("Page.enable", nil)
	p.send("Runtime.enable", nil)
	for _, name := range []string{"tabwardenSend", changes.Binding} {
		p.send("Runtime.addBinding", cdp.Object{"name": name, "executionContextName": worldName})
	}
	for _, script := range scriptsFor(told) {
		p.send(addScript, script)
	}
	p.send("Target.setAutoAttach", cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": targets.Only("iframe")})
	p.send("Page.setInterceptFileChooserDialog", cdp.Object{"enabled": told.Behind})
	p.hidePasskeys()
	if !p.top {
		p.send("Runtime.runIfWaitingForDebugger", nil)
	}

	var latest struct{ Identifier string }
	for s := range p.tab.state.Follow(ctx) {
		if s != told { // A later script has the last word, in these documents and in those to come.
			earlier := latest
			err := p.call(ctx, addScript, inWorld(invocation("configure", s)), &latest)
			if err == nil && earlier.Identifier != "" {
				p.send("Page.removeScriptToEvaluateOnNewDocument", cdp.Object{"identifier": earlier.Identifier})
			}
			if told.Passkeys && !s.Passkeys && p.top {
				p.send("WebAuthn.disable", nil)
			}
			p.hidePasskeys()
			told = s
		}
		err := p.call(ctx, "Page.setInterceptFileChooserDialog", cdp.Object{"enabled": s.Behind}, nil)
		if err == nil && p.top {
			p.tab.applied.Set(s)
		}
	}
}

// hidePasskeys leaves a tab with no authenticator and no dialog. Chrome undoes that whenever any
// DevTools session leaves the tab, so it is done again for each new page and each click.
func (p *part) hidePasskeys() {
	if p.top && p.tab.state.Get().Passkeys {
		p.send("WebAuthn.enable", nil)
	}
}

// frame is our isolated world in one frame's document.
type frame struct {
	*part
	id      string
	context int
}

func (f frame) isTop() bool { return f.id == f.tab.page }

// exempt gives our world a content policy of its own. Chrome then calls its listeners where the page's
// scripts are off, and does not hold it to the page's Trusted Types.
func (f frame) exempt() {
	f.send("Page.createIsolatedWorld", cdp.Object{"frameId": f.id, "worldName": worldName, "contentSecurityPolicy": ""})
}

// invocation is the JavaScript that calls one of the functions in the kit's `calls`.
func invocation(function string, args ...any) string {
	list, _ := json.Marshal(append([]any{}, args...))
	return fmt.Sprintf("tabwarden.%s(...%s)", function, list)
}

func (f frame) evaluation(function string, args ...any) cdp.Object {
	return cdp.Object{"expression": invocation(function, args...), "contextId": f.context, "awaitPromise": true, "returnByValue": true, "silent": true}
}

// ask calls a function in a frame.
func ask[T any](ctx context.Context, f frame, function string, args ...any) (T, error) {
	var outcome struct {
		Result           struct{ Value T }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	err := f.call(ctx, "Runtime.evaluate", f.evaluation(function, args...), &outcome)
	if err == nil && outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Exception.Description)
	}
	logFailure("calling "+function, err)
	return outcome.Result.Value, err
}

// askAll calls a function in frames, all at once. A frame that is busy or gone gives the zero T.
func askAll[T any](ctx context.Context, frames []frame, function string, args ...any) []T {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	answers := make([]T, len(frames))
	var asking sync.WaitGroup
	for i, f := range frames {
		asking.Go(func() { answers[i], _ = ask[T](ctx, f, function, args...) })
	}
	asking.Wait()
	return answers
}
