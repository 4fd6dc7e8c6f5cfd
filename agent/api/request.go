// Package api is the agent's API: a typed request for each verb, and a snapshot of the status followed by
// updates. It has the socket that carries both, and its client.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"tabwarden/agent/model"
)

// Request is a struct that embeds Returns. Its verb is the name of its type, as KeepOff's is "keep-off".
type Request interface{ request() }

// Returns says what a request is answered with.
type Returns[Out any] struct{}

func (Returns[Out]) request()          {}
func (Returns[Out]) answer() (out Out) { return out }

type answered[Out any] interface {
	Request
	answer() Out
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// VerbOf names a request.
func VerbOf(r Request) string {
	return strings.ToLower(wordStart.ReplaceAllString(reflect.TypeOf(r).Name(), "-$0"))
}

// Message is a request as it travels: a JSON object of its fields and its "verb".
type Message = json.RawMessage

// Header is the fields that say where a message goes.
type Header struct{ Verb, Session string }

// HeaderOf reads them.
func HeaderOf(message Message) (header Header, err error) {
	err = json.Unmarshal(message, &header)
	return header, err
}

// Is says whether the message is one of these kinds of request.
func (h Header) Is(kinds ...Request) bool {
	for _, kind := range kinds {
		if VerbOf(kind) == h.Verb {
			return true
		}
	}
	return false
}

// Encode makes a message of a request.
func Encode(r Request) Message {
	var fields map[string]json.RawMessage
	raw, _ := json.Marshal(r) // A request is plain data.
	_ = json.Unmarshal(raw, &fields)
	fields["verb"], _ = json.Marshal(VerbOf(r))
	raw, _ = json.Marshal(fields)
	return raw
}

// Caller answers messages: the agent itself, or its socket.
type Caller interface {
	Call(ctx context.Context, message Message) (json.RawMessage, error)
}

// Do carries out a request.
func Do[Out any](ctx context.Context, agent Caller, r answered[Out]) (out Out, err error) {
	raw, err := agent.Call(ctx, Encode(r))
	if err == nil {
		err = json.Unmarshal(raw, &out)
	}
	return out, err
}

// Send carries out a request whose answer does not matter.
func Send(ctx context.Context, agent Caller, r Request) error {
	_, err := agent.Call(ctx, Encode(r))
	return err
}

// Mux has the handler of each verb, and of each stream. Its zero value has none.
type Mux struct {
	verbs   map[string]func(context.Context, Message) (any, error)
	streams map[string]http.Handler
}

// Handle gives a verb its handler.
func Handle[In answered[Out], Out any](m *Mux, do func(context.Context, In) (Out, error)) {
	if m.verbs == nil {
		m.verbs = map[string]func(context.Context, Message) (any, error){}
	}
	m.verbs[VerbOf(*new(In))] = func(ctx context.Context, message Message) (any, error) {
		var in In
		if err := json.Unmarshal(message, &in); err != nil {
			return nil, err
		}
		return do(ctx, in)
	}
}

// Perform is Handle for a verb that returns Nothing.
func Perform[In answered[Nothing]](m *Mux, do func(context.Context, In) error) {
	Handle(m, func(ctx context.Context, in In) (Nothing, error) { return Nothing{}, do(ctx, in) })
}

// Stream gives a route its handler, whose values reach the client as they come. See Follow.
func Stream[In, Out any](m *Mux, route string, serve func(context.Context, In) iter.Seq2[Out, error]) {
	if m.streams == nil {
		m.streams = map[string]http.Handler{}
	}
	m.streams[route] = streamHandler(serve)
}

// Call passes a message to the handler of its verb.
func (m *Mux) Call(ctx context.Context, message Message) (json.RawMessage, error) {
	header, err := HeaderOf(message)
	if err == nil && header.Session != "" {
		err = model.CheckName(header.Session)
	}
	if err != nil {
		return nil, err
	}
	do, known := m.verbs[header.Verb]
	if !known {
		return nil, fmt.Errorf("this agent cannot %.40q: run `tabwarden restart`, so that it is the same release as the command", header.Verb)
	}
	out, err := do(ctx, message)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}
