// Package mcp relays the Model Context Protocol between a client and a server on stdio. It adds a
// Voice, answers a chat's opening from Memory so that the server need not start until it has work,
// and passes on every other line as it came.
//
// client.go handles what the client sends, and server.go what goes to and comes from the server.
package mcp

import (
	"bufio"
	"context"
	"io"
	"os"
	"sync"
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
	Warn   func(error) // gets what goes wrong without ending the chat

	toClient, toServer lineWriter
	queue              chan *errand
	awake              chan struct{} // closed once the server is needed
	wake               func()
	ownTools           sync.WaitGroup

	// Only the reader of the client uses these two.
	remembered map[string]string
	handshake  string

	mu      sync.Mutex
	pending map[string]*errand // requests that await a reply, by idKey
	opening []message
	lastID  int
	called  bool // a tool of the server's has been used, which may have changed its answers
	heard   bool // the server has replied to something
}

// errand is a message for the server, or a call of one of the relay's tools.
type errand struct {
	message
	ctx    context.Context
	cancel context.CancelFunc
	own    bool
	topic  string       // if the reply is worth remembering
	replay bool         // the client needs no reply
	told   message      // what the client got from memory instead
	reply  chan message // if the relay itself asks
}

// Run relays until the server ends, or until the client goes without having needed it. It returns
// the server's exit code. A read from in may still be under way.
func (r *Relay) Run(ctx context.Context, in io.Reader, out io.Writer) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdin, err := r.prepare(out)
	if err != nil {
		return 0, err
	}
	defer stdin.Close()
	defer r.toServer.Close()
	if r.remembered = r.Memory.read(); len(r.remembered) == 0 {
		r.wake() // It may be no MCP server, or one that is only to print its help.
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		r.readClient(ctx, in)
	}()
	select {
	case <-r.awake:
	case <-gone:
	case <-ctx.Done():
	}
	if r.asleep() {
		return 0, nil
	}
	return r.serve(ctx, stdin)
}

// prepare returns the server's end of its stdin.
func (r *Relay) prepare(out io.Writer) (*os.File, error) {
	stdin, toServer, err := os.Pipe()
	r.toClient.to, r.toServer.to = out, toServer
	r.queue, r.awake, r.pending = make(chan *errand, maxQueue), make(chan struct{}), map[string]*errand{}
	r.wake = sync.OnceFunc(func() { close(r.awake) })
	return stdin, err
}

func (r *Relay) asleep() bool {
	select {
	case <-r.awake:
		return false
	default:
		return true
	}
}

// Heard says whether the server has replied to anything.
func (r *Relay) Heard() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.heard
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

func (w *lineWriter) Close() error { return w.to.(io.Closer).Close() }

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
