package quiet

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"tabwarden/agent/browser/targets"
	"tabwarden/chrome/cdp"
)

//go:embed kit.js both page world
var scripts embed.FS

const scriptName = "tabwarden"

// The two scripts of every frame. A page outlives its guard, and the next one finds the wrappers there.
var (
	worldScript = bundle("world", "!globalThis.tabwarden") + "\n//# sourceURL=" + scriptName
	pageScript  = bundle("page", "!kit.ask('wrapped') && (kit.hear('wrapped', () => true), true)")
)

// bundle joins the shared scripts and a folder's, each of which is a function of the kit, in the order of their names.
func bundle(folder, condition string) string {
	read := func(name string) string {
		source, _ := scripts.ReadFile(name)
		return string(source)
	}
	var script strings.Builder
	fmt.Fprintf(&script, "{ const kit = %s(%q); if (%s) {\n", read("kit.js"), folder, condition)
	for _, folder := range []string{"both", folder} {
		names, _ := fs.Glob(scripts, folder+"/*.js")
		for _, name := range names {
			fmt.Fprintf(&script, "%s(kit);\n", read(name))
		}
	}
	return script.String() + "}}"
}

// part is our DevTools session with a tab's page, or with one of its frames that another process runs.
type part struct {
	tab     *tab
	session string
	top     bool
	// attached ends with the DevTools session.
	attached context.Context
	detached context.CancelFunc
}

func (p *part) send(method string, params any) { p.tab.conn.Send(p.session, method, params) }

func (p *part) inWorld(source string) cdp.Object {
	return cdp.Object{"source": source, "worldName": p.tab.world, "runImmediately": true}
}

func (p *part) stateScript(s state) cdp.Object {
	return p.inWorld(invocation("configure", s, leaveQuestion))
}

// keep installs the scripts, and keeps them told of the tab's state until the part or its guard ends.
func (p *part) keep() {
	const addScript = "Page.addScriptToEvaluateOnNewDocument"
	told := p.tab.state.Get()
	// A new frame answers nothing until it has been let go, so none of this can wait for a reply.
	p.send("Page.enable", nil)
	p.send("Runtime.enable", nil)
	p.send("Runtime.addBinding", cdp.Object{"name": "tabwardenSend", "executionContextName": p.tab.world})
	p.send(addScript, p.inWorld(worldScript))
	p.send(addScript, p.stateScript(told))
	p.send(addScript, cdp.Object{"source": pageScript, "runImmediately": true})
	p.send("Target.setAutoAttach", cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": targets.Only("iframe")})
	p.send("Page.setInterceptFileChooserDialog", cdp.Object{"enabled": told.Behind})
	p.intercept(told)
	if told.Wary {
		p.watchDepartures(true)
	}
	if !p.top {
		p.send("Runtime.runIfWaitingForDebugger", nil)
	}

	ctx, cancel := context.WithCancel(p.tab.ctx)
	defer cancel()
	defer context.AfterFunc(p.attached, cancel)()
	var latest struct{ Identifier string }
	for s := range p.tab.state.Follow(ctx) {
		if s != told { // A later script has the last word, in these documents and in those to come.
			if s.Wary != told.Wary {
				p.watchDepartures(s.Wary)
			}
			earlier := latest
			if p.tab.conn.Call(ctx, p.session, addScript, p.stateScript(s), &latest) == nil && earlier.Identifier != "" {
				p.send("Page.removeScriptToEvaluateOnNewDocument", cdp.Object{"identifier": earlier.Identifier})
			}
			p.intercept(s)
			told = s
		}
		err := p.tab.conn.Call(ctx, p.session, "Page.setInterceptFileChooserDialog", cdp.Object{"enabled": s.Behind}, nil)
		if err == nil && p.top {
			p.tab.applied.Set(s)
		}
	}
	if p.top {
		p.leave()
	}
}

// leave switches the tab's scripts off. Any that does not hear will find out when it next asks.
func (p *part) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), framePatience)
	defer cancel()
	askAll[any](ctx, p.tab.allFrames(), "configure", state{})
	p.tab.conn.Detach(p.session)
}

// frame is our isolated world in one frame's document.
type frame struct {
	*part
	id        string
	context   int
	listens   bool // for being left
	mayObject bool // to being left, and its parent cannot ask it
}

func (f frame) is(other frame) bool { return f.part == other.part && f.context == other.context }

func (f frame) isTop() bool { return f.id == f.tab.page }

// allFrames lists a tab's frames, with the top one first.
func (t *tab) allFrames() []frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.frames)
}

// frameAt returns the frame that has one of a part's contexts.
func (p *part) frameAt(context int) frame {
	f := frame{part: p, context: context}
	frames := p.tab.allFrames()
	if i := slices.IndexFunc(frames, f.is); i >= 0 {
		return frames[i]
	}
	return f
}

// splitFrames returns the top frame, unless it is between documents, and the others.
func (t *tab) splitFrames() (top, inner []frame) {
	frames := t.allFrames()
	if len(frames) > 0 && frames[0].isTop() {
		return frames[:1], frames[1:]
	}
	return nil, frames
}

// askTop puts one of the kit's questions to the top frame.
func (t *tab) askTop(ctx context.Context, name string, detail any) bool {
	top, _ := t.splitFrames()
	return slices.Contains(askAll[bool](ctx, top, "ask", name, detail), true)
}

func (t *tab) addFrame(f frame) {
	t.edit(func() {
		if f.isTop() {
			t.frames = slices.Insert(t.frames, 0, f)
		} else {
			t.frames = append(t.frames, f)
		}
	})
}

func (t *tab) dropFrames(match func(frame) bool) {
	t.edit(func() { t.frames = slices.DeleteFunc(t.frames, match) })
}

// invocation is the JavaScript that calls one of the functions in the kit's `calls`.
func invocation(function string, args ...any) string {
	list, _ := json.Marshal(append([]any{}, args...))
	return fmt.Sprintf("tabwarden.%s(...%s)", function, list)
}

func (f frame) evaluation(function string, args ...any) cdp.Object {
	return cdp.Object{"expression": invocation(function, args...), "contextId": f.context, "awaitPromise": true, "returnByValue": true, "silent": true}
}

// tell calls a function in a frame, and does not wait.
func (f frame) tell(function string, args ...any) {
	f.send("Runtime.evaluate", f.evaluation(function, args...))
}

// ask calls a function in a frame.
func ask[T any](ctx context.Context, f frame, function string, args ...any) (T, error) {
	var outcome struct {
		Result           struct{ Value T }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.attached, cancel)() // Chrome answers nothing in a session that has ended.
	err := f.tab.conn.Call(ctx, f.session, "Runtime.evaluate", f.evaluation(function, args...), &outcome)
	if err == nil && outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Exception.Description)
	}
	return outcome.Result.Value, err
}

// askAll calls a function in frames, all at once. A frame that is busy or gone gives the zero T.
func askAll[T any](ctx context.Context, frames []frame, function string, args ...any) []T {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	answers := make([]T, len(frames))
	var asking sync.WaitGroup
	for i, f := range frames {
		asking.Go(func() { answers[i], _ = ask[T](ctx, f, function, args...) })
	}
	asking.Wait()
	return answers
}
