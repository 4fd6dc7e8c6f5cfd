package mcp

import (
	"context"
	"io"
	"sync"
	"time"
)

const (
	// progressEvery is well within the minute after which clients give up on a silent call.
	progressEvery = 5 * time.Second
	maxOpening    = 64 // messages that are kept for a server that has yet to start
)

// readClient returns once the client has gone and the relay's tools have finished.
func (r *Relay) readClient(ctx context.Context, in io.Reader) {
	present, leave := context.WithCancel(ctx)
	readMessages(in, func(m message) {
		switch tool, own := r.ownTool(m); {
		case m.isReply():
			r.toServer.write(m.raw) // The call at the head of the queue may be waiting for it.
		case own && tool.Waiting != "":
			r.runTool(present, tool, m)
		case own:
			r.runTool(ctx, tool, m)
		case m.Method == "notifications/cancelled" && r.cancel(m):
		case m.Method == "ping" && m.isRequest() && r.asleep():
			r.toClient.write(replyTo(m, object{}).raw)
		default:
			r.pass(ctx, m)
		}
	})
	leave()
	r.ownTools.Wait()
	close(r.queue)
}

func (r *Relay) ownTool(m message) (Tool, bool) {
	if m.Method != "tools/call" || !m.isRequest() {
		return Tool{}, false
	}
	return r.Voice.tool(m.params().Name)
}

// pass queues a message for the server, and wakes the server unless the message can wait.
func (r *Relay) pass(ctx context.Context, m message) {
	e := &errand{message: m}
	if m.isRequest() {
		e.topic = r.topicOf(m)
	}
	opens := e.topic != "" || m.Method == "notifications/initialized" || m.Method == "notifications/roots/list_changed"
	canWait := opens && r.addToOpening(m) && r.asleep()
	switch known, isKnown := r.remembered[e.topic]; {
	case canWait && isKnown:
		e.replay, e.told = true, parse([]byte(known))
		r.toClient.write(r.Voice.amend(m, e.told.with("id", m.ID)).raw)
	case m.isRequest():
		r.expect(ctx, e)
		r.wake()
	case !canWait:
		r.wake()
	}
	select {
	case r.queue <- e:
	case <-ctx.Done():
	}
}

func (r *Relay) topicOf(request message) string {
	topic := topicOf(request, r.handshake)
	if request.Method == "initialize" {
		r.handshake = topic
	}
	return topic
}

func (r *Relay) addToOpening(m message) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	room := !r.called && len(r.opening) < maxOpening
	if room {
		r.opening = append(r.opening, m)
	}
	return room
}

// expect notes that a request awaits its reply.
func (r *Relay) expect(ctx context.Context, e *errand) {
	e.ctx, e.cancel = context.WithCancel(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending[idKey(e.ID)] = e
}

// settle returns the request with this id, or nil if it has been answered or cancelled.
func (r *Relay) settle(id []byte) *errand {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := idKey(id)
	e := r.pending[key]
	if e != nil {
		delete(r.pending, key)
		e.cancel()
	}
	return e
}

// cancel gives up a request, and says whether that is of no concern to the server.
func (r *Relay) cancel(m message) bool {
	e := r.settle(m.params().RequestID)
	return r.asleep() || e != nil && e.own
}

// finish answers a tool call in the server's place, unless it has been cancelled.
func (r *Relay) finish(call *errand, text string, err error) {
	if r.settle(call.ID) != nil {
		r.toClient.write(r.Voice.amend(call.message, toolReply(call.message, text, err)).raw)
	}
}

func (r *Relay) runTool(ctx context.Context, tool Tool, m message) {
	call := &errand{message: m, own: true}
	r.expect(ctx, call)
	r.ownTools.Go(func() {
		var reports sync.WaitGroup
		running, done := context.WithCancel(call.ctx)
		if token := m.params().Meta.ProgressToken; token != nil && tool.Waiting != "" {
			reports.Go(func() { r.reportProgress(running, object{"progressToken": token}.with("message", tool.Waiting)) })
		}
		text, err := tool.Run(running, m.params().Arguments)
		done()
		reports.Wait()
		if call.ctx.Err() == nil {
			r.finish(call, text, err)
		}
	})
}

func (r *Relay) reportProgress(ctx context.Context, report object) {
	for count, tick := 1, time.Tick(progressEvery); ; count++ {
		r.toClient.write(notification("notifications/progress", report.with("progress", count)).raw)
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
