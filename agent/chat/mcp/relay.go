// Package mcp relays the Model Context Protocol between a client and a server on stdio. It adds a
// Voice, runs the server only while that has work, and passes on every other line as it came.
//
// One goroutine takes the client's messages in order, and starts and stops the server.
package mcp

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// maxQueue is how many messages may wait for the server before the client has to wait too.
const maxQueue = 1024

// Server runs an MCP server until it ends, and returns its exit code.
type Server func(ctx context.Context, stdin *os.File, stdout io.Writer) (int, error)

// Relay is one chat's link to its server. It runs once.
type Relay struct {
	Server Server
	Memory Memory
	Voice  Voice
	Idle   time.Duration // after which a server is ended, unless it holds something
	Warn   func(error)   // gets what goes wrong without ending the chat

	life     context.Context
	toClient lineWriter
	queue    chan *request
	pending  requests
	opening  opening
	roots    roots
	process  atomic.Pointer[process] // nil while there is none
	idle     *time.Timer
	answers  sync.WaitGroup // that the guard gives in the server's place
}

// Run relays until the client goes or the server ends by itself, and returns the server's exit code.
// A read from in may still be under way.
func (r *Relay) Run(ctx context.Context, in io.Reader, out io.Writer) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer r.answers.Wait()
	defer cancel()
	r.life, r.toClient.to, r.queue, r.idle = ctx, out, make(chan *request, maxQueue), time.NewTimer(r.Idle)
	r.pending.ownPrefix = "tabwarden-" + rand.Text()[:6]
	r.roots.answers = make(chan string)
	if r.Memory.isEmpty() { // It may be no MCP server, or one that is only to print its help.
		if _, err := r.launch(); err != nil {
			return 0, err
		}
	}
	go r.readClient(in)
	for {
		var ended <-chan struct{}
		if p := r.process.Load(); p != nil {
			ended = p.ended
		}
		select {
		case next, open := <-r.queue:
			if !open {
				r.answers.Wait()
				return r.awaitExit()
			}
			r.dispatch(next)
		case folder := <-r.roots.answers:
			r.takeRoot(folder)
		case <-r.idle.C:
			r.stopIfIdle()
		case <-ended:
			return r.awaitExit()
		case <-ctx.Done():
			return r.awaitExit()
		}
	}
}

// dispatch handles one message from the client.
func (r *Relay) dispatch(m *request) {
	switch {
	case m.isCall():
		r.call(m)
	case m.Method == "subscriptions/listen" && m.isRequest():
		r.subscribe(m.message)
	case m.Method == "notifications/initialized":
		r.opening.keep(m.Method, m.message, message{})
		r.tell(m.message)
		r.askForRoots()
	case m.Method == "notifications/roots/list_changed":
		r.tell(m.message)
		r.askForRoots()
	case m.Method == "notifications/cancelled":
		r.opening.drop(subscriptionKey(m.params().RequestID))
		r.tell(m.message)
	case m.isRequest():
		r.request(m)
	default:
		r.send(m)
	}
}

// request answers from memory if the server is not at work, and otherwise asks the server.
func (r *Relay) request(m *request) {
	m.topic = r.opening.topicOf(m.message)
	if m.topic == "" {
		r.send(m)
		return
	}
	if reply, known := r.Memory.recall(m.topic, m.message); known && !r.awake() {
		r.opening.keep(m.topic, m.message, reply)
		r.pending.take(m.ID)
		r.toClient.write(r.Voice.amend(m.message, reply.with("id", m.ID)).raw)
		return
	}
	if _, err := r.Start(); err != nil { // first, or it would get this request twice
		r.fail(m, err)
		return
	}
	r.opening.keep(m.topic, m.message, message{})
	r.send(m)
}

// lineWriter keeps the lines of several writers apart. A reader that has gone is noticed elsewhere.
type lineWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lineWriter) write(line []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(line)
}

func readMessages(from io.Reader, handle func(message)) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			handle(parse(line))
		}
		if err != nil {
			return
		}
	}
}
