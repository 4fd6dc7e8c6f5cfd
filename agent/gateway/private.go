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

	connecting sync.Mutex // is held while a twin is made

	mu       sync.Mutex
	twins    map[*attachment]*twin
	sessions map[string]*attachment // DevTools sessions in the private Chrome
	contexts map[string]*twin       // by id, with the twin that made each; they end with it
	wishes   map[*attachment]map[string]fields
}

func newPrivateSide(c *client, whole bool) *privateSide {
	return &privateSide{
		c: c, whole: whole, twins: map[*attachment]*twin{}, sessions: map[string]*attachment{},
		contexts: map[string]*twin{}, wishes: map[*attachment]map[string]fields{},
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
	for _, t := range ps.twins {
		context = cmp.Or(context, t.chrome.ContextOf(target))
	}
	return ps.contexts[context] != nil || ps.sessions[session] != nil
}

// take carries out a call for the private Chrome. It waits only for a twin, or for a look at files or cookies.
func (ps *privateSide) take(r *request) {
	carryOut := func() (any, error) {
		switch r.rule = policy.ForPrivate(r.method); {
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
			r.twin.changes.Working(0)
		}
		if err := r.checkNames(); err != nil {
			return nil, err
		}
		if r.rule.Action == policy.UseCookies {
			return useCookies(r)
		}
		return r.withinFence(forward)
	}
	waits := r.checkWaits() || policy.ForPrivate(r.method).Action == policy.UseCookies
	if r.twin = ps.twinIfAny(r.on); r.twin != nil && r.on.queue.idle() && !waits && r.twin.fence.Ready() {
		r.answer(carryOut())
		return
	}
	r.enqueue(&r.on.queue, func() (_ any, err error) {
		if r.twin, err = ps.twinOf(ps.c.ctx, r.on); err != nil {
			return nil, err
		}
		if err := r.twin.fence.Await(ps.c.ctx); err != nil {
			return nil, err
		}
		return carryOut()
	})
}

func (ps *privateSide) twinIfAny(on *attachment) *twin {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return cmp.Or(on.twin, ps.twins[on])
}

// twinOf returns the twin of a browser session, and starts the private Chrome if need be.
func (ps *privateSide) twinOf(ctx context.Context, on *attachment) (*twin, error) {
	ps.connecting.Lock()
	defer ps.connecting.Unlock()
	if t := ps.twinIfAny(on); t != nil {
		return t, nil
	}
	chrome, release, err := ps.c.gateway.Private.Take(ctx, ps.c.session)
	if err != nil {
		return nil, err
	}
	t := &twin{side: ps, of: on, release: release, shown: map[string]bool{}}
	if t.privateChrome, err = ps.c.gateway.fenceIn(ps.c.session, chrome); err == nil {
		err = errors.Join(t.changes.Await(ctx), t.fence.Await(ctx))
	}
	if err == nil {
		t.Conn, err = chrome.Open(ctx, t.fromChrome)
	}
	if err != nil {
		release()
		return nil, err
	}
	ps.mu.Lock()
	ps.twins[on] = t
	for method, params := range ps.wishes[on] {
		t.Send("", method, params)
	}
	ps.mu.Unlock()
	ps.c.tasks.Go(t.serve)
	return t, nil
}

// mirror has a browser session's auto-attach or discovery hold in the private Chrome too, now or once there is one.
func (ps *privateSide) mirror(r *request) {
	params, err := r.read(nil)
	if err != nil || r.on.caller != policy.Browser {
		return
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.wishes[r.on] == nil {
		ps.wishes[r.on] = map[string]fields{}
	}
	ps.wishes[r.on][r.method] = params
	if t := ps.twins[r.on]; t != nil {
		t.Send("", r.method, params)
	}
}

// stop ends the private side of a browser session that has ended.
func (ps *privateSide) stop(on *attachment) {
	ps.mu.Lock()
	t := ps.twins[on]
	delete(ps.wishes, on)
	ps.mu.Unlock()
	if t != nil {
		t.Close()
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
	t, err := ps.twinOf(ps.c.ctx, on)
	if err != nil {
		return nil, err
	}
	var all struct{ TargetInfos []targets.Info }
	err = t.Call(ps.c.ctx, "", "Target.getTargets", cdp.Object{"filter": filter.OrDefault()}, &all)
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
		t, err := ps.twinOf(r.c.ctx, r.on)
		if err != nil {
			return nil, r.refusal(err.Error())
		}
		var made struct{ BrowserContextID string }
		if err := t.Call(r.c.ctx, "", r.method, params, &made); err != nil {
			return nil, err
		}
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.contexts[made.BrowserContextID] = t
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
