package fence

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"tabwarden/agent/model"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
)

// writes holds each write to a site under `confirm` until the person has answered. Chrome can pause
// only by address, so it pauses every request there, and all but sessions' writes go on at once.
//
// Chrome applies its network rules before it pauses, so the rule that blocks these writes is lifted
// while this stands, and is back as soon as the extension misses the agent. See chrome/lasting.go.
type writes struct {
	fence    *Fence
	chrome   *cdp.Conn
	open     func(context.Context, func(cdp.Message)) (*cdp.Conn, error)
	senderOf func(ctx context.Context, frame string) sender

	conn  atomic.Pointer[cdp.Conn]
	sites []string // that are paused
}

// sender is where a request comes from. With no session, it is the person's.
type sender struct {
	session string
	tab     int
	page    string
	// lasts returns a context that ends when the session no longer has the tab. It may be nil.
	lasts func(context.Context) (context.Context, context.CancelFunc)
}

// paused is Chrome's event for a request that waits.
type paused struct {
	RequestID, FrameID string
	Request            struct {
		Method, URL     string
		Headers         map[string]string
		PostDataEntries []struct{ Bytes []byte }
	}
}

// hold has the requests for some sites paused, from now until the next call. Its work lasts as long as life.
func (w *writes) hold(ctx, life context.Context, sites []string) error {
	if slices.Equal(sites, w.sites) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	if w.conn.Load() == nil {
		conn, err := w.open(ctx, func(m cdp.Message) { w.hear(life, m) })
		if err != nil {
			return err
		}
		w.conn.Store(conn)
	}
	patterns := []cdp.Object{{"urlPattern": "nothing:"}}
	for _, site := range sites {
		patterns = append(patterns, cdp.Object{"urlPattern": "http*" + site + "*"})
	}
	if err := w.conn.Load().Call(ctx, "", "Fetch.enable", cdp.Object{"patterns": patterns}, nil); err != nil {
		return err
	}
	if len(w.sites) == 0 {
		w.rewire(ctx)
	}
	w.sites = sites
	return nil
}

// rewire has what was loaded before the pause send its requests past that too, in the person's tabs as
// well, which may be handed over. Chrome sets a target's loaders up again when its own interception changes.
func (w *writes) rewire(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout/4)
	defer cancel()
	var all sync.WaitGroup
	defer all.Wait()
	for _, kind := range []string{"page", "iframe", "service_worker"} {
		found, _ := w.chrome.Targets(ctx, kind) // Chrome has gone, if this fails.
		for _, target := range slices.DeleteFunc(found, func(t cdp.Target) bool { return web.IsBrowserPage(t.URL) }) {
			all.Go(func() {
				session, err := w.chrome.Attach(ctx, target.ID)
				if err != nil {
					return // It has closed.
				}
				defer w.chrome.Detach(session)
				_ = w.chrome.Call(ctx, session, "Fetch.enable", chrome.PauseNothing, nil) // A busy page answers late, but Chrome has heard.
			})
		}
	}
}

func (w *writes) hear(life context.Context, m cdp.Message) {
	if m.Method != "Fetch.requestPaused" {
		return
	}
	p := cdp.Params[paused](m)
	if access.IsRead(p.Request.Method) {
		w.answer(p, true)
		return
	}
	go func() { w.answer(p, w.passes(life, p)) }()
}

func (w *writes) answer(p paused, passes bool) {
	conn := w.conn.Load()
	if conn == nil {
		return // An earlier agent's pause has caught it, in the instant of our taking that over.
	}
	if passes {
		conn.Send("", "Fetch.continueRequest", cdp.Object{"requestId": p.RequestID})
	} else {
		conn.Send("", "Fetch.failRequest", cdp.Object{"requestId": p.RequestID, "errorReason": "BlockedByClient"})
	}
}

func (w *writes) passes(ctx context.Context, p paused) bool {
	from, write := w.senderOf(ctx, p.FrameID), access.Write{Method: p.Request.Method, URL: p.Request.URL}
	waits := func() bool { return from.session != "" && w.fence.Rules.Get().SitesOf(from.session).Waits(write) }
	if !waits() {
		return ctx.Err() == nil
	}
	var cause Cause
	if w.fence.CauseOf != nil {
		cause = w.fence.CauseOf(ctx, from.session, from.page)
	}
	if write.Label = cause.Label; !waits() {
		return true
	}
	if from.lasts != nil {
		var stop context.CancelFunc
		ctx, stop = from.lasts(ctx)
		defer stop()
	}
	ask := model.Ask{Session: from.session, Tab: from.tab, Write: &model.Write{Fields: fieldsOf(p, cause.Passwords), Picture: cause.Picture}}
	if w.fence.private {
		ask.Target = from.page
	}
	return w.fence.Confirm != nil && w.fence.Confirm(ctx, write, ask)
}
