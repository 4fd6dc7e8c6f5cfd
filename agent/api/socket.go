package api

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net"
	"net/http"
	"os"
	"time"

	"tabwarden/agent/model"
)

// Agent is all that a client can do, in the agent's own process or over its socket.
type Agent interface {
	Caller
	Watcher
}

// ErrUnreachable is the error of every call while the agent is down.
var ErrUnreachable = errors.New("the agent is not running: start it with `tabwarden start` or `tabwarden run`")

// Listen opens the socket. The caller must hold the home's lock, as any old socket is removed.
func Listen(path string) (net.Listener, error) {
	_ = os.Remove(path)
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(path, 0o600)
}

// Serve answers on the socket until ctx ends.
func Serve(ctx context.Context, listener net.Listener, mux *Mux, watcher Watcher) error {
	routes := http.NewServeMux()
	routes.Handle("POST /v1/do", handler(mux.Call))
	routes.Handle("POST /v1/status", handler(func(ctx context.Context, _ any) (model.Status, error) { return watcher.Status(ctx) }))
	routes.Handle("POST /v1/watch", streamHandler(watcher.Watch))
	routes.HandleFunc("POST /v1/{route}", func(w http.ResponseWriter, r *http.Request) {
		streamHandler(func(ctx context.Context, in Message) iter.Seq2[any, error] {
			return mux.stream(ctx, r.PathValue("route"), in)
		})(w, r)
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second) // for the reply to Quit
		defer cancel()
		_ = server.Shutdown(grace)
		// Wait for the listener. It removes the socket as it closes, which must not be a successor's.
		if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
}

// Client is the Agent at the other end of the socket with this path.
type Client string

// Status returns the agent's latest snapshot.
func (c Client) Status(ctx context.Context) (model.Status, error) {
	return post[model.Status](ctx, c, "status", nil)
}

// Call carries out a request.
func (c Client) Call(ctx context.Context, message Message) (json.RawMessage, error) {
	return post[json.RawMessage](ctx, c, "do", message)
}
