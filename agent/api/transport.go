package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"strings"
	"time"
)

// Every route takes one JSON value. It answers with one too, or with a stream of them.

const (
	maxRequest     = 1 << 20
	deadlineHeader = "Time-Left"
	writeTimeout   = 30 * time.Second // for a client to take the next value of a stream
)

func handler[In, Out any](serve func(context.Context, In) (Out, error)) http.HandlerFunc {
	return streamHandler(func(ctx context.Context, in In) iter.Seq2[Out, error] {
		return func(yield func(Out, error) bool) { yield(serve(ctx, in)) }
	})
}

// streamHandler sends each value as it comes. An error ends the stream, and only one that comes
// before any value reaches the client. The context ends when the client goes, however it goes.
func streamHandler[In, Out any](serve func(context.Context, In) iter.Seq2[Out, error]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if left, err := time.ParseDuration(r.Header.Get(deadlineHeader)); err == nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, left)
			defer cancel()
		}
		var in In
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			err = send(w, serve(ctx, in))
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	}
}

func send[Out any](w http.ResponseWriter, values iter.Seq2[Out, error]) error {
	connection, begun := http.NewResponseController(w), false
	for value, err := range values {
		if err != nil && !begun {
			return err
		}
		begun = true
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		if err != nil || json.NewEncoder(w).Encode(value) != nil || connection.Flush() != nil {
			break
		}
	}
	return nil
}

func post[Out any](ctx context.Context, socket Client, route string, in any) (out Out, err error) {
	for out, err = range Follow[Out](ctx, socket, route, in) {
		break
	}
	return out, err
}

// Follow yields each value of a stream, and then an error that says why it has ended.
func Follow[Out any](ctx context.Context, socket Client, route string, in any) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		var none Out
		body, err := open(ctx, socket, route, in)
		if err != nil {
			yield(none, err)
			return
		}
		defer body.Close()
		for values := json.NewDecoder(body); ; {
			var value Out
			if values.Decode(&value) != nil {
				yield(none, whyGone(ctx))
				return
			}
			if !yield(value, nil) {
				return
			}
		}
	}
}

func open(ctx context.Context, socket Client, route string, in any) (io.ReadCloser, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent/v1/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if deadline, ok := ctx.Deadline(); ok {
		request.Header.Set(deadlineHeader, time.Until(deadline).String())
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", string(socket))
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, whyGone(ctx)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, errors.New("the agent is of an older release than this command: run `tabwarden restart`")
	}
	text, _ := io.ReadAll(response.Body)
	if ctx.Err() != nil {
		return nil, whyGone(ctx)
	}
	why := strings.TrimSpace(string(text))
	for _, known := range []error{ErrDeclined, ErrUnreachable} {
		if why == known.Error() {
			return nil, known
		}
	}
	return nil, errors.New(why)
}

func whyGone(ctx context.Context) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the agent did not answer: %w", ctx.Err())
	}
	return ErrUnreachable
}
