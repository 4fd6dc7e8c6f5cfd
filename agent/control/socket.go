package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"tabwarden/agent/gate0"
)

// Agent is what the socket serves.
type Agent interface {
	Status(ctx context.Context) (Status, error)
	Look(ctx context.Context) (gate0.Facts, error)
	Do(ctx context.Context, action Action) (Result, error)
}

// ErrUnreachable is the error of every call while the agent is down.
var ErrUnreachable = errors.New("the agent is not running: start it with `tabwarden start` or `tabwarden run`")

const (
	maxRequest     = 1 << 20
	deadlineHeader = "Time-Left"
)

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
func Serve(ctx context.Context, listener net.Listener, agent Agent) error {
	routes := http.NewServeMux()
	routes.Handle("POST /v1/status", handler(func(ctx context.Context, _ any) (Status, error) { return agent.Status(ctx) }))
	routes.Handle("POST /v1/look", handler(func(ctx context.Context, _ any) (gate0.Facts, error) { return agent.Look(ctx) }))
	routes.Handle("POST /v1/do", handler(agent.Do))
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
		return nil
	}
}

func handler[In, Out any](serve func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if left, err := time.ParseDuration(r.Header.Get(deadlineHeader)); err == nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, left)
			defer cancel()
		}
		var (
			in  In
			out Out
		)
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = serve(ctx, in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = json.NewEncoder(w).Encode(out)
	}
}

// Client is the Agent at the other end of the socket with this path.
type Client string

// Status returns the agent's latest snapshot.
func (c Client) Status(ctx context.Context) (Status, error) {
	return post[Status](ctx, c, "status", nil)
}

// Look returns Gate 0's facts.
func (c Client) Look(ctx context.Context) (gate0.Facts, error) {
	return post[gate0.Facts](ctx, c, "look", nil)
}

// Do carries out an action.
func (c Client) Do(ctx context.Context, action Action) (Result, error) {
	return post[Result](ctx, c, "do", action)
}

func post[Out any](ctx context.Context, socket Client, route string, in any) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent/v1/"+route, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	if deadline, ok := ctx.Deadline(); ok {
		request.Header.Set(deadlineHeader, time.Until(deadline).String())
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", string(socket))
	}}
	response, err := transport.RoundTrip(request)
	if ctx.Err() != nil {
		return out, fmt.Errorf("the agent did not answer: %w", ctx.Err())
	} else if err != nil {
		return out, ErrUnreachable
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return out, errors.New(strings.TrimSpace(string(text)))
	}
	return out, json.NewDecoder(response.Body).Decode(&out)
}
