package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// request is a message on its way. Only one with an id has more than its message.
type request struct {
	message
	ctx     context.Context // ends once it is answered or cancelled
	cancel  context.CancelFunc
	present context.Context // ends once the client has gone
	arrived time.Time

	sent   atomic.Bool         // the server has it
	topic  string              // if the reply is worth remembering
	remark func(Result) string // of a tool call
	reply  chan message        // if the relay itself asks
}

// requests are those that await a reply.
type requests struct {
	ownPrefix string // of the ids of the relay's own

	mu     sync.Mutex
	byID   map[string]*request
	lastID int
}

func (t *requests) add(ctx context.Context, r *request) {
	r.ctx, r.cancel = context.WithCancel(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[string]*request{}
	}
	t.byID[idKey(r.ID)] = r
}

// take returns the request with this id, or nil if it has been answered or cancelled.
func (t *requests) take(id []byte) *request {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := idKey(id)
	r := t.byID[key]
	if r != nil {
		delete(t.byID, key)
		r.cancel()
	}
	return r
}

func (t *requests) all() []*request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.byID))
}

// ask sends a request under an id of the relay's own, and waits for the reply.
func (t *requests) ask(ctx context.Context, to *lineWriter, m message) (message, error) {
	t.mu.Lock()
	t.lastID++
	id := fmt.Sprint(t.ownPrefix, "-", t.lastID)
	t.mu.Unlock()
	r := &request{message: m.with("id", id), reply: make(chan message, 1)}
	t.add(ctx, r)
	defer t.take(r.ID)
	to.write(r.raw)
	select {
	case reply := <-r.reply:
		return reply, nil
	case <-ctx.Done():
		return message{}, fmt.Errorf("no answer to %s: %w", m.Method, context.Cause(ctx))
	}
}

// deliverOwn says whether a message answers a request of the relay's own, and passes it to whoever still waits.
func (t *requests) deliverOwn(m message) bool {
	if !m.isReply() || !strings.HasPrefix(idKey(m.ID), `"`+t.ownPrefix) {
		return false
	}
	if r := t.take(m.ID); r != nil {
		r.reply <- m
	}
	return true
}
