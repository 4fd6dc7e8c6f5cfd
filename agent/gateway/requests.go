package gateway

import (
	"cmp"
	"errors"
	"fmt"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/record/activity"
	"tabwarden/chrome/cdp"
)

// These have Chrome's own words, so that what is not the session's looks like nothing at all.
var (
	errNoTarget = &cdp.Error{Code: codeBadParams, Message: "No target with given id found"}
	// errNoSession is sent with no sessionId, as Chrome's is. Playwright counts on that when a frame goes away.
	errNoSession = &cdp.Error{Code: codeNoSession, Message: "Session with given id not found."}
	// errTakenBack has one, so that it ends the call in any client.
	errTakenBack = &cdp.Error{Code: errNoSession.Code, Message: errNoSession.Message}
)

// errLater means that the reply is somebody else's job: Chrome's, or a task's.
var errLater = errors.New("answered later")

// request is a call that awaits a reply.
type request struct {
	call
	c       *client
	key     callKey
	on      *attachment
	rule    policy.Rule
	backend backend

	view  targets.View    // as of when its turn came
	awake <-chan struct{} // of its tab, if it needs that
	stale bool            // it has waited, so that its tab may have been taken back since
}

// handler carries out one of the policy's actions, and returns the call's result or errLater.
type handler struct {
	do    func(*request) (any, error)
	waits bool // for Chrome or the extension, so it may not run on the client's reader
}

var handlers = map[policy.Action]handler{
	policy.Pass:           {do: forward},
	policy.Pretend:        {do: func(*request) (any, error) { return nil, nil }},
	policy.HangUp:         {do: hangUp},
	policy.Navigate:       {do: navigate, waits: true},
	policy.AddScript:      {do: addScript},
	policy.RunScript:      {do: forward},
	policy.PressKey:       {do: pressKey, waits: true},
	policy.ClosePage:      {do: closePage},
	policy.AnswerDialog:   {do: answerDialog, waits: true},
	policy.StandIn:        {do: standIn, waits: true},
	policy.ListContexts:   {do: listContexts},
	policy.NewContext:     {do: newContext},
	policy.EndContext:     {do: endContext},
	policy.OpenTab:        {do: openTab},
	policy.SizeViewport:   {do: sizeViewport},
	policy.Point:          {do: point, waits: true},
	policy.Upload:         {do: upload, waits: true},
	policy.LetRun:         {do: letRun, waits: true},
	policy.PassIfOwned:    {do: passIfOwned, waits: true},
	policy.ListTargets:    {do: listTargets, waits: true},
	policy.AutoAttach:     {do: setAutoAttach, waits: true},
	policy.Discover:       {do: setDiscovery, waits: true},
	policy.RouteDownloads: {do: routeDownloads, waits: true},
	policy.CancelDownload: {do: cancelDownload, waits: true},
	policy.UseCookies:     {do: useCookies, waits: true},
	policy.SetPermissions: {do: setPermissions, waits: true},
}

// fromClient takes a client's message, and never waits for Chrome. A call with nothing ahead of it
// and nothing to wait for passes at once. Any other joins the queue of its DevTools session.
func (c *client) fromClient(raw []byte) {
	call, err := parseCall(raw)
	r := &request{call: call, c: c, backend: sharedBackend{c}, key: callKey{call.session, int(call.id)}}
	if err == nil {
		err = c.await(r.key)
	}
	if err != nil {
		c.write(encodeReply(r.key, nil, err))
		return
	}
	r.on = cmp.Or(c.attachments.find(r.session), c.private.find(r.session))
	switch {
	case r.on == nil:
		r.answer(nil, errNoSession)
	case c.private.wants(r):
		c.private.take(r)
	case r.on.queue.idle() && r.ready():
		r.answer(r.carryOut())
	default:
		r.enqueue(&r.on.queue, func() (any, error) {
			r.prepare(c.view())
			if r.awake != nil {
				<-r.awake
			}
			if err := c.fence.Await(c.ctx, c.session, r.on.place.Tab); err != nil {
				return nil, err
			}
			siteCheck{r}.awaitDeparture()
			return r.carryOut()
		})
	}
}

func (r *request) enqueue(q *queue, do func() (any, error)) {
	size := int64(len(r.params))
	if r.c.queued.Add(size) > maxQueued {
		r.c.queued.Add(-size)
		r.answer(nil, fmt.Errorf("%d MiB of calls are waiting their turn, which is the limit: wait for some", maxQueued>>20))
		return
	}
	r.stale = true
	q.add(&r.c.tasks, func() {
		defer r.c.queued.Add(-size)
		r.answer(do())
	})
}

// ready says whether the call can be carried out with no wait.
func (r *request) ready() bool {
	r.prepare(r.c.index.View.Get())
	if !r.view.Known() || handlers[r.rule.Action].waits || (nameCheck{r}).waits() ||
		!r.c.fence.Ready(r.c.session, r.on.place.Tab) || (siteCheck{r}).meetsClosedPage(r.view) {
		return false
	}
	select {
	case <-r.awake:
		return true
	default:
		return r.awake == nil
	}
}

// prepare looks the call's rule up, and starts waking its tab if the call will need that.
func (r *request) prepare(v targets.View) {
	c, rules := r.c, r.c.gateway.rules.Get()
	r.view, r.rule = v, policy.For(rules.Of(c.session), r.method, r.on.caller)
	if r.awake == nil && r.rule.Wakes() && r.on.place.Kind == targets.Tab && c.mayUse(v, r.on) && !rules.Pauses(c.session) {
		var done func()
		r.awake, done = c.keeper.Use(r.on.place.Tab)
		c.whenAnswered(r.key, done)
	}
}

func (r *request) carryOut() (any, error) {
	switch {
	case !r.c.mayUse(r.view, r.on):
		return nil, errTakenBack
	case r.rule.Action == policy.Refuse:
		return nil, r.refusal(r.rule.Why)
	case r.paused():
		return whilePaused(r)
	case r.rule.Effect >= policy.Acts:
		r.c.gateway.noteWork(r.c.session, r.on.place.Tab, r.rule.Effect == policy.Steers)
		r.c.changes.Working(r.on.place.Tab)
	}
	if err := (nameCheck{r}).run(); err != nil {
		return nil, err
	}
	r.noteShaping()
	return siteCheck{r}.carryOut(handlers[r.rule.Action].do)
}

func (r *request) answer(result any, err error) {
	if !errors.Is(err, errLater) {
		r.c.reply(r.key, result, err)
	}
}

// later answers from a task of its own, so that the calls behind this one need not wait for it.
func (r *request) later(do func() (any, error)) (any, error) {
	r.c.tasks.Go(func() { r.answer(do()) })
	return nil, errLater
}

func (r *request) refusal(why string) error {
	r.c.gateway.noteRefusal(r.c.session, r.method, why)
	return fmt.Errorf("%s is refused: %s", r.method, why)
}

// ask makes a call of our own in the request's DevTools session.
func (r *request) ask(method string, params, result any) error {
	return r.c.chrome.Call(r.c.ctx, r.session, method, params, result)
}

// forward passes a call to Chrome, unless its tab was taken back while it waited.
func forward(r *request) (any, error) {
	return nil, cmp.Or(r.backend.relay(r), errLater)
}

func hangUp(r *request) (any, error) {
	r.answer(nil, nil)
	r.c.hangUp()
	return nil, errLater
}

// block records that a call was kept from a site or a file, and returns its error.
func (r *request) block(name, why string) error {
	event := activity.Blocked(r.c.session, r.on.place.Tab, name, why)
	event.Method = r.method
	r.note(event)
	return fmt.Errorf("%s is refused: %s", r.method, why)
}

func (r *request) note(event activity.Event) {
	event.Private = r.backend.isPrivate()
	r.c.gateway.record(event)
}
