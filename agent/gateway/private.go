package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/sites/fence"
	"tabwarden/chrome/cdp"
)

// privateSide is a client's part in its session's private Chrome: the browser contexts that it has
// made, or for a private endpoint all of it. Nothing there is the person's, so calls pass as they are.
type privateSide struct {
	c     *client
	whole bool

	connecting sync.Mutex // is held while a privateConn is made

	mu       sync.Mutex
	conns    map[*attachment]*privateConn
	sessions map[string]*attachment  // DevTools sessions in the private Chrome
	contexts map[string]*privateConn // by id, with the connection that made each; they end with it
	wishes   map[*attachment]map[string]fields
}

func newPrivateSide(c *client, whole bool) *privateSide {
	return &privateSide{
		c: c, whole: whole, conns: map[*attachment]*privateConn{}, sessions: map[string]*attachment{},
		contexts: map[string]*privateConn{}, wishes: map[*attachment]map[string]fields{},
	}
}

func (ps *privateSide) find(session string) *attachment {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.sessions[session]
}

// wants says whether a call is for the private Chrome: by its DevTools session, or by the context,
// target or session that it names.
func (ps *privateSide) wants(r *request) bool {
	if ps.whole || r.on.place.Kind == targets.Private {
		return true
	}
	if r.on.caller != policy.Browser || len(ps.made()) == 0 {
		return false
	}
	var context, target, session string
	if _, err := r.read(cdp.Object{"browserContextId": &context, "targetId": &target, "sessionId": &session}); err != nil {
		return false
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, pc := range ps.conns {
		context = cmp.Or(context, pc.chrome.ContextOf(target))
	}
	return ps.contexts[context] != nil || ps.sessions[session] != nil
}

// take carries out a call for the private Chrome. It waits only for a connection, or for a look at files or cookies.
func (ps *privateSide) take(r *request) {
	carryOut := func(pc *privateConn) (any, error) {
		r.backend = pc
		r.rule = policy.ForPrivate(r.method)
		switch {
		case r.rule.Action == policy.Refuse:
			return nil, r.refusal(r.rule.Why)
		case r.paused():
			return whilePaused(r)
		case r.rule.Action == policy.HangUp:
			return hangUp(r)
		case r.rule.Action == policy.LetRun:
			r.on.settingUp.Store(false)
		case r.rule.Effect >= policy.Acts:
			ps.c.gateway.noteWork(ps.c.session, 0, false)
			pc.changes.Working(0)
		}
		if err := (nameCheck{r}).run(); err != nil {
			return nil, err
		}
		if r.rule.Action == policy.UseCookies {
			return useCookies(r)
		}
		return siteCheck{r}.carryOut(forward)
	}
	waits := (nameCheck{r}).waits() || policy.ForPrivate(r.method).Action == policy.UseCookies
	if pc := ps.connIfAny(r.on); pc != nil && r.on.queue.idle() && !waits && pc.fence.Ready() {
		r.answer(carryOut(pc))
		return
	}
	r.enqueue(&r.on.queue, func() (any, error) {
		pc, err := ps.connect(ps.c.ctx, r.on)
		if err != nil {
			return nil, err
		}
		if err := pc.fence.Await(ps.c.ctx); err != nil {
			return nil, err
		}
		return carryOut(pc)
	})
}

func (ps *privateSide) connIfAny(on *attachment) *privateConn {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return cmp.Or(on.through, ps.conns[on])
}

// connect returns a browser session's privateConn, and starts the private Chrome if need be.
func (ps *privateSide) connect(ctx context.Context, on *attachment) (*privateConn, error) {
	ps.connecting.Lock()
	defer ps.connecting.Unlock()
	if pc := ps.connIfAny(on); pc != nil {
		return pc, nil
	}
	chrome, release, err := ps.c.gateway.Private.Take(ctx, ps.c.session)
	if err != nil {
		return nil, err
	}
	pc := &privateConn{side: ps, of: on, release: release, shown: map[string]bool{}}
	if pc.privateChrome, err = ps.c.gateway.fenceIn(ps.c.session, chrome); err == nil {
		err = errors.Join(pc.changes.Await(ctx), pc.fence.Await(ctx))
	}
	if err == nil {
		pc.Conn, err = chrome.Open(ctx, pc.fromChrome)
	}
	if err != nil {
		release()
		return nil, err
	}
	ps.mu.Lock()
	ps.conns[on] = pc
	for method, params := range ps.wishes[on] { // The connection is new, so these do not wait.
		pc.Send("", method, params)
	}
	ps.mu.Unlock()
	ps.c.tasks.Go(pc.serve)
	return pc, nil
}

// mirror has a browser session's auto-attach or discovery hold in the private Chrome too, now or once there is one.
func (ps *privateSide) mirror(r *request) {
	params, err := r.read(nil)
	if err != nil || r.on.caller != policy.Browser {
		return
	}
	ps.mu.Lock()
	if ps.wishes[r.on] == nil {
		ps.wishes[r.on] = map[string]fields{}
	}
	ps.wishes[r.on][r.method] = params
	pc := ps.conns[r.on]
	ps.mu.Unlock()
	if pc != nil {
		pc.Send("", r.method, params)
	}
}

// stop ends the private side of a browser session that has ended.
func (ps *privateSide) stop(on *attachment) {
	ps.mu.Lock()
	pc := ps.conns[on]
	delete(ps.wishes, on)
	ps.mu.Unlock()
	if pc != nil {
		pc.Close()
	}
}

// made lists the browser contexts that the client has made.
func (ps *privateSide) made() []string {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.Sorted(maps.Keys(ps.contexts))
}

// shows says whether the client is to know of a target. Other clients of its session have contexts too.
func (ps *privateSide) shows(target cdp.Target) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return !fence.IsPart(target) && (ps.whole || ps.contexts[target.Context] != nil)
}

// list lists the targets in the client's contexts.
func (ps *privateSide) list(on *attachment, filter targets.Filter) ([]targets.Info, error) {
	if on.caller != policy.Browser || len(ps.made()) == 0 {
		return nil, nil
	}
	pc, err := ps.connect(ps.c.ctx, on)
	if err != nil {
		return nil, err
	}
	var all struct{ TargetInfos []targets.Info }
	err = pc.Call(ps.c.ctx, "", "Target.getTargets", cdp.Object{"filter": filter.OrDefault()}, &all)
	return slices.DeleteFunc(all.TargetInfos, func(info targets.Info) bool { return !ps.shows(info.Target) }), err
}

func newContext(r *request) (any, error) {
	params, err := r.read(nil)
	if err != nil {
		return nil, err
	}
	params["disposeOnDetach"] = encode(true) // No other client could find it.
	return r.later(func() (any, error) {
		ps := r.c.private
		pc, err := ps.connect(r.c.ctx, r.on)
		if err != nil {
			return nil, r.refusal(err.Error())
		}
		var made struct{ BrowserContextID string }
		if err := pc.Call(r.c.ctx, "", r.method, params, &made); err != nil {
			return nil, err
		}
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.contexts[made.BrowserContextID] = pc
		return cdp.Object{"browserContextId": made.BrowserContextID}, nil
	})
}

// endContext gets the calls that name no live context of the client's. After a crash of the private
// Chrome there is nothing left to end, which is no failure.
func endContext(r *request) (any, error) {
	var context string
	if _, err := r.read(cdp.Object{"browserContextId": &context}); err != nil {
		return nil, err
	}
	if context == r.view.Extension.BrowserContext() {
		return nil, r.refusal("that is the person's profile")
	}
	return nil, nil
}

func listContexts(r *request) (any, error) {
	return cdp.Object{"browserContextIds": append([]string{}, r.c.private.made()...), "defaultBrowserContextId": r.view.Extension.BrowserContext()}, nil
}
