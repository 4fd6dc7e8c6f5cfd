package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// holdsTimeout bounds the question to an idle server, since calls wait behind it.
const holdsTimeout = 10 * time.Second

// process is one run of the server.
type process struct {
	in      lineWriter
	closeIn func() error
	ctx     context.Context // ends with it, or to end it
	cancel  context.CancelFunc
	ended   chan struct{}
	code    int
	err     error
	remarks sync.WaitGroup // A slow one delays only its own result.

	opened   atomic.Bool // it has had the client's opening
	used     atomic.Bool // it has had more than that, which may have changed its answers
	replied  atomic.Bool
	extended atomic.Bool
}

// launch returns the running server, or else starts one.
func (r *Relay) launch() (*process, error) {
	if p := r.process.Load(); p != nil {
		return p, nil
	}
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &process{in: lineWriter{to: in}, closeIn: in.Close, ended: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(r.life)
	go func() {
		defer close(p.ended)
		defer p.remarks.Wait()
		defer p.cancel()
		defer stdin.Close() // A write to it may be blocked.
		out, stdout := io.Pipe()
		var reader sync.WaitGroup
		reader.Go(func() { readMessages(out, func(m message) { r.fromServer(p, m) }) })
		defer reader.Wait()
		defer stdout.Close()
		p.code, p.err = r.Server(p.ctx, stdin, stdout)
	}()
	r.process.Store(p)
	r.idle.Reset(r.Idle)
	return p, nil
}

// Start is part of Control.
func (r *Relay) Start() (extended bool, err error) {
	p, err := r.launch()
	if err != nil {
		return false, err
	}
	if !p.opened.Swap(true) {
		r.replay(p)
	}
	if p.ctx.Err() != nil {
		<-p.ended
		return false, p.failure()
	}
	return p.extended.Load(), nil
}

func (p *process) failure() error {
	cause := cmp.Or(p.err, fmt.Errorf("it ended with code %d", p.code))
	return fmt.Errorf("tabwarden: the MCP server failed: %w. Ask the person to read the server's log and reconnect it", cause)
}

func (r *Relay) awake() bool {
	p := r.process.Load()
	return p != nil && p.opened.Load()
}

// send passes a message to the server, which it starts if need be.
func (r *Relay) send(m *request) {
	if _, err := r.Start(); err != nil {
		r.fail(m, err)
		return
	}
	p := r.process.Load()
	if m.Method != "ping" && m.topic == "" {
		p.used.Store(true)
		r.idle.Reset(r.Idle)
	}
	m.sent.Store(true)
	p.in.write(m.raw)
}

// tell passes on a message that is nothing to a server that is not at work.
func (r *Relay) tell(m message) {
	if p := r.process.Load(); p != nil && p.opened.Load() {
		p.in.write(m.raw)
	}
}

func (r *Relay) fromServer(p *process, m message) {
	if m.isReply() {
		p.replied.Store(true)
	}
	switch {
	case m.Method == Extended:
		p.extended.Store(true)
	case r.pending.deliverOwn(m), r.opening.aboutSubscription(m):
	case m.isReply():
		r.passReply(p, m)
	default:
		r.toClient.write(m.raw)
	}
}

func (r *Relay) passReply(p *process, reply message) {
	switch asked := r.pending.take(reply.ID); {
	case asked == nil || !asked.sent.Load():
		r.toClient.write(reply.raw)
	case asked.isCall():
		r.idle.Reset(r.Idle)
		p.remarks.Go(func() { r.conclude(asked, reply) })
	default:
		if asked.topic != "" && !p.used.Load() {
			r.learn(asked.topic, asked.message, reply)
		}
		r.opening.noteReply(asked.topic, reply)
		r.toClient.write(r.Voice.amend(asked.message, reply).raw)
	}
}

func (r *Relay) learn(topic string, request, reply message) {
	if err := r.Memory.learn(topic, request, reply); err != nil {
		r.Warn(err)
	}
}

// fail answers a request that the server will not.
func (r *Relay) fail(m *request, cause error) {
	switch {
	case !m.isRequest() || r.pending.take(m.ID) == nil:
	case m.isCall():
		r.conclude(m, toolReply(m.message, "", cause))
	default:
		r.toClient.write(failureOf(m.message, codeInternal, cause.Error()).raw)
	}
}

func (r *Relay) failSent(cause error) {
	for _, m := range r.pending.all() {
		if m.sent.Load() {
			r.fail(m, cause)
		}
	}
}

// Stop is part of Control.
func (r *Relay) Stop() {
	if p := r.process.Swap(nil); p != nil {
		_ = p.closeIn()
		p.cancel()
		<-p.ended
		r.failSent(errors.New("tabwarden restarted the MCP server during this call: look at the page before you repeat it"))
	}
}

func (r *Relay) stopIfIdle() {
	p := r.process.Load()
	if p == nil {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, holdsTimeout)
	defer cancel()
	if len(r.pending.all()) > 0 || p.used.Load() && r.Voice.Guard.Holds(ctx, r) {
		r.idle.Reset(r.Idle)
		return
	}
	r.Stop()
	debug.FreeOSMemory() // The relay's own share, such as the buffers of a screenshot.
}

// awaitExit closes the server's stdin, and waits for it to end.
func (r *Relay) awaitExit() (int, error) {
	p := r.process.Load()
	if p == nil {
		return 0, nil
	}
	_ = p.closeIn()
	<-p.ended
	if r.life.Err() == nil && (p.code != 0 || p.err != nil) {
		for _, m := range r.pending.all() { // The relay ends too, so no other answer will come.
			r.fail(m, p.failure())
		}
		if !p.replied.Load() { // The next chat then fails at its start, where the person looks.
			return p.code, errors.Join(p.err, r.Memory.forget())
		}
	}
	return p.code, p.err
}
