package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Rehearse puts this chat's opening to another server, so that its memory is ready for the next chat.
func (r *Relay) Rehearse(ctx context.Context, server Server, memory Memory) error {
	r.mu.Lock()
	opening := r.opening
	r.mu.Unlock()
	_, err := rehearse(ctx, server, memory, opening)
	return err
}

// Try starts a server only to see that it lists some tools.
func Try(ctx context.Context, server Server) error {
	list, err := rehearse(ctx, server, Memory{}, []message{
		parse([]byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"tabwarden","version":"1"}}}`)),
		notification("notifications/initialized", object{}),
		parse([]byte(`{"jsonrpc":"2.0","id":0,"method":"tools/list"}`)),
	})
	if err == nil && len(member[[]object](list.result(), "tools")) == 0 {
		return errors.New("the MCP server lists no tools")
	}
	return err
}

// rehearse returns the reply to the last request.
func rehearse(ctx context.Context, server Server, memory Memory, opening []message) (last message, err error) {
	var trouble error
	r := &Relay{Server: server, Memory: memory, Warn: func(err error) { trouble = err }}
	stdin, err := r.prepare(io.Discard)
	if err != nil {
		return last, err
	}
	defer stdin.Close()
	defer r.toServer.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		running sync.WaitGroup
		ending  error
	)
	running.Go(func() {
		defer stop()
		code, err := r.runServer(ctx, stdin)
		ending = cmp.Or(err, fmt.Errorf("the MCP server gave no answer, and ended with code %d", code))
	})
	for _, m := range opening {
		if !m.isRequest() {
			r.toServer.write(m.raw)
		} else if last, err = r.ask(ctx, &errand{message: m, topic: r.topicOf(m)}); err != nil {
			break
		}
	}
	stop()
	if running.Wait(); err != nil {
		return last, ending
	}
	return last, trouble
}
