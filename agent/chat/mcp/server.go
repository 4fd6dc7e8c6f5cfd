package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

// askPatience covers a server that npx has first to download.
const askPatience = 3 * time.Minute

// serve runs the server and feeds it the queue.
func (r *Relay) serve(ctx context.Context, stdin *os.File) (int, error) {
	running, stop := context.WithCancel(ctx)
	var feeder sync.WaitGroup
	feeder.Go(func() { r.feed(running) })
	code, err := r.runServer(ctx, stdin)
	stop()
	_ = stdin.Close() // The feeder may be blocked in a write.
	feeder.Wait()
	if ctx.Err() == nil && (code != 0 || err != nil) {
		r.mourn(cmp.Or(err, fmt.Errorf("it ended with code %d", code)))
	}
	return code, err
}

// mourn tells the calls that a failed server has left behind.
func (r *Relay) mourn(cause error) {
	if !r.Heard() {
		r.warn(r.Memory.forget()) // The next chat then fails at its start, where the person looks.
	}
	r.mu.Lock()
	left := slices.Collect(maps.Values(r.pending))
	r.mu.Unlock()
	for _, e := range left {
		if e.Method == "tools/call" && e.reply == nil {
			r.finish(e, "", fmt.Errorf("tabwarden: the MCP server failed: %w. Ask the person to read the server's log and reconnect it", cause))
		}
	}
}

func (r *Relay) runServer(ctx context.Context, stdin *os.File) (int, error) {
	from, stdout := io.Pipe()
	var reader sync.WaitGroup
	reader.Go(func() { readMessages(from, r.hear) })
	defer reader.Wait()
	defer stdout.Close()
	return r.Server(ctx, stdin, stdout)
}

// feed sends the queue in order, and then closes the server's stdin.
func (r *Relay) feed(ctx context.Context) {
	defer r.toServer.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case e, open := <-r.queue:
			switch {
			case !open:
				return
			case e.replay:
				r.replay(ctx, e)
			case e.Method == "tools/call" && e.isRequest():
				r.call(ctx, e)
			default:
				r.toServer.write(e.raw)
			}
		}
	}
}

// replay asks the server what the client was answered from memory.
func (r *Relay) replay(ctx context.Context, e *errand) {
	reply, err := r.ask(ctx, e)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		r.warn(err)
	case e.Method == "tools/list" && !sameResult(e.told, reply):
		r.toClient.write(notification("notifications/tools/list_changed", object{}).raw)
	}
}

// call sends a tool call, if the guard agrees and the client still wants it.
func (r *Relay) call(server context.Context, e *errand) {
	r.mu.Lock()
	r.called = true
	r.mu.Unlock()
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	defer context.AfterFunc(server, cancel)()
	err := r.Voice.Guard.Before(ctx, e.call(), func(first Call) error {
		params := asObject(encode(first)).with("_meta", e.params().Meta.stateless)
		reply, err := r.ask(ctx, &errand{message: e.with("params", params)})
		if err == nil && reply.failed() {
			return errors.New(reply.complaint())
		}
		return err
	})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		r.finish(e, "", err)
	default:
		r.toServer.write(e.raw)
	}
}

// ask sends a request under an id of the relay's own, and waits for the reply.
func (r *Relay) ask(ctx context.Context, e *errand) (message, error) {
	r.mu.Lock()
	r.lastID++
	id := fmt.Sprint("tabwarden-", r.lastID)
	r.mu.Unlock()
	e.message, e.reply = e.with("id", id), make(chan message, 1)
	r.expect(ctx, e) // It stays pending after we stop waiting, so that a late reply is still ours.
	r.toServer.write(e.raw)
	select {
	case reply := <-e.reply:
		return reply, nil
	case <-ctx.Done():
		return message{}, ctx.Err()
	case <-time.After(askPatience):
		return message{}, fmt.Errorf("the MCP server did not answer %s within %s", e.Method, askPatience)
	}
}

// hear handles a line from the server.
func (r *Relay) hear(m message) {
	var e *errand
	if m.isReply() {
		e = r.settle(m.ID)
	}
	if e == nil {
		r.toClient.write(m.raw)
		return
	}
	r.mu.Lock()
	r.heard = true
	pristine := !r.called
	r.mu.Unlock()
	if e.topic != "" && pristine {
		r.warn(r.Memory.learn(e.topic, e.message, m))
	}
	if e.reply != nil {
		e.reply <- m
	} else {
		r.toClient.write(r.Voice.amend(e.message, m).raw)
	}
}

func (r *Relay) warn(err error) {
	if err != nil {
		r.Warn(err)
	}
}
