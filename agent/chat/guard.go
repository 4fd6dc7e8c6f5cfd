package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/model"
)

// guard sends each call to its caller's tab, and tells the caller what has happened around it.
type guard struct {
	Chat
	identity *identity
	watcher  *watcher
	callers  callers
	asks     asks

	// Only the relay's goroutine uses these.
	served    string // the session for which the server was last started
	namesTabs bool   // a call with no hook has named its tab, so other chats may be using the server
	holds     bool   // a tool has left something in the server
	asleep    bool   // the next server will know no element references
}

// newGuard chooses the chat's first session. Its asks last as long as life, and background waits for them.
func newGuard(life context.Context, c Chat, background *sync.WaitGroup) (*guard, error) {
	g := &guard{Chat: c, watcher: &watcher{Chat: c, retry: make(chan int)}, asks: asks{life: life, agent: c.Agent, waits: background}}
	g.identity = &identity{Chat: c, watch: &g.watcher.want}
	err := g.identity.begin(os.Getenv("CLAUDE_CODE_SESSION_ID"), projectFolder())
	g.served = g.identity.session
	return g, err
}

// UseFolder is part of mcp.Guard.
func (g *guard) UseFolder(folder string) {
	if err := g.identity.useFolder(folder); err != nil {
		g.Warn(err)
	}
}

// Admit is part of mcp.Guard.
func (g *guard) Admit(ctx context.Context, call mcp.Call, server mcp.Control) mcp.Plan {
	var all arguments
	_ = json.Unmarshal(call.Arguments, &all) // The server reports what is wrong with its own arguments.
	r, err := g.identify(call, server)
	if err != nil {
		return mcp.Plan{Answer: refusal(err)}
	}
	r.what = intentOf(call.Name, all)
	var plan mcp.Plan
	g.watcher.catchUp(ctx)
	switch call.Name {
	case askPerson:
		plan, err = g.askPerson(r, all, call.Arrived)
	case showTab:
		plan, err = g.showTab(r, all)
	default:
		plan, err = g.pass(ctx, call, r, all, server)
	}
	if _, unclear := errors.AsType[tabUnclear](err); unclear {
		err = fmt.Errorf("%w%s", err, listOf(g.watcher.readTabs(g.served)))
	}
	if err != nil {
		plan = mcp.Plan{Answer: refusal(err)}
	}
	where := plan.Remark
	plan.Remark = func(result mcp.Result) string {
		var text string
		if where != nil {
			text = where(result)
		}
		g.forgetCall(call.UseID)
		return strings.TrimSpace(text + "\n" + g.notices(r.caller, result.Failed))
	}
	return plan
}

// identify finds a call's caller, and moves to the session of its chat if that has been resumed.
func (g *guard) identify(call mcp.Call, server mcp.Control) (route, error) {
	id, hooked, err := g.callerOf(call.UseID)
	if err != nil {
		return route{}, err
	}
	id.Chat = cmp.Or(id.Chat, g.identity.chat)
	if err := g.identity.become(id.Chat); err != nil {
		return route{}, err
	}
	session := g.identity.settle()
	moved := session != g.served
	if moved {
		server.Stop()
		g.served, g.holds = session, false
	}
	g.callers.mu.Lock()
	defer g.callers.mu.Unlock()
	if moved {
		g.callers.all, g.callers.closing = nil, 0
	}
	for subagent, places := range g.identity.takePlaces() {
		if c := g.callers.find(callerID{id.Chat, subagent}); len(c.places) == 0 {
			c.places, g.asleep = places, true
			c.last = c.current().tab
		}
	}
	c := g.callers.find(id)
	if moved {
		c.notices.add(fmt.Sprintf("This chat is now session %q.", session))
	}
	return route{caller: c, hooked: hooked}, nil
}

// pass plans a call of one of the server's tools.
func (g *guard) pass(ctx context.Context, call mcp.Call, r route, all arguments, server mcp.Control) (mcp.Plan, error) {
	extended, err := server.Start()
	if err != nil {
		return mcp.Plan{Answer: func(context.Context) (string, error) { return "", err }}, nil
	}
	if err := g.watcher.join(ctx); err != nil {
		return mcp.Plan{}, err
	}
	now := g.watcher.awaitChrome(ctx)
	if g.prepare(r, extended) {
		return mcp.Plan{Answer: func(context.Context) (string, error) {
			return "The browser stays connected, since others are using it. To close a tab of yours, use browser_tabs.", nil
		}}, nil
	}
	naming := all
	if !takesTab(call.Name) {
		naming = nil // A "tab" of another tool is that tool's own.
	}
	g.namesTabs = g.namesTabs || !r.hooked && tabArgument(naming) != ""
	if r, err = g.callers.admit(r, naming, now.Tabs, now.Status.Chrome.PID); err != nil {
		return mcp.Plan{}, err
	}
	upload := api.Upload{Session: now.of.Chat, Tab: r.to.ID, DryRun: call.Resent}
	if !extended {
		upload.Tab = now.LastUsed
	}
	if err := checkFiles(ctx, g.Agent, upload, call.Name, all, now.of.Folder); err != nil {
		return mcp.Plan{}, err
	}
	g.holds = r.what != leaves && (g.holds || !leavesNothing(call.Name))
	plan := mcp.Plan{Remark: func(result mcp.Result) string { return g.settle(r, now.of.Chat, result) }}
	if extended {
		_, expected := model.Strip{Tabs: now.Tabs}.Tab(r.to.ID)
		plan.Arguments, err = withOrder(all, order{Target: r.to.Target, Expected: expected, Required: r.needsItsTab(), Folder: now.of.Folder})
	}
	return plan, err
}

// prepare notes what kind of server runs, and says whether a call would disconnect it under other callers.
func (g *guard) prepare(r route, extended bool) (disconnects bool) {
	g.callers.mu.Lock()
	defer g.callers.mu.Unlock()
	g.callers.plain = !extended
	others := g.namesTabs
	for _, c := range g.callers.all {
		if g.asleep && len(c.places) > 0 {
			c.notices.add("You are back in your tab with a new connection. Take a snapshot before you use an element's ref.")
		}
		others = others || c != r.caller && len(c.places) > 0
	}
	g.asleep = false
	return r.what == leaves && others
}

func withOrder(all arguments, o order) (json.RawMessage, error) {
	whole := map[string]any{}
	for name, value := range all {
		whole[name] = value
	}
	delete(whole, "_meta") // It could move the folder in which the server looks for files.
	whole[mcp.Extended] = o
	return json.Marshal(whole)
}

// settle takes in the result of a call that the server has had.
func (g *guard) settle(r route, session string, result mcp.Result) string {
	var ended *report
	open := g.watcher.link.Get().Tabs
	if json.Unmarshal(result.Report, &ended) == nil && ended != nil && (ended.Missing || !g.callers.knows(ended.Open, open)) {
		open = g.watcher.readTabs(session)
	}
	text := g.callers.settle(r, result.Failed, ended, open)
	if err := g.identity.save(r.caller.Chat, session, g.callers.placesOf); err != nil {
		g.Warn(fmt.Errorf("this chat will not find its tabs when it is resumed: %w", err))
	}
	return text
}

// notices returns what a caller has yet to be told.
func (g *guard) notices(c *caller, failed bool) string {
	now := g.watcher.link.Get()
	more := append(g.asks.answers(c), awaited(now.Status.Asks, now.of.Chat))
	if failed && now.tries > 0 {
		more = append(more, obstacle(now.err, now.Status))
	}
	return g.callers.takeNotices(c, more...)
}

// Holds is part of mcp.Guard. What another server holds is unknown, and so is its way back to a tab.
func (g *guard) Holds(ctx context.Context, server mcp.Control) bool {
	if extended, err := server.Start(); err != nil || !extended || g.holds {
		return true
	}
	now := g.watcher.link.Get()
	if now.Status.Ready { // Otherwise it has no connection, and so has nothing.
		var state report
		result, err := server.Use(ctx, mcp.Extended, map[string]order{mcp.Extended: {Folder: now.of.Folder}})
		if err != nil || json.Unmarshal(result.Report, &state) != nil || state.Modal {
			return true
		}
		private := func(target string) bool { return findTarget(now.Tabs, target).isPrivate() }
		if slices.ContainsFunc(state.Open, private) {
			return true
		}
	}
	g.asleep = true
	return false
}

func notMade(why error) error { return fmt.Errorf("tabwarden did not make this call: %w", why) }

func refusal(why error) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return "", notMade(why) }
}
