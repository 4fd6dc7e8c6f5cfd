// Package api is the agent's API: a typed request for each verb, and a snapshot of the status followed by
// updates. It has the socket that carries both, and its client.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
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
type Header struct {
	Verb, Session, Profile string
	Tab                    int
	Follow                 bool // see Join
}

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
	raw, _ := json.Marshal(r) // A request is plain data.
	return withField(raw, "verb", VerbOf(r))
}

func withField(message Message, name, value string) Message {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(message, &fields) // Encode has made it.
	fields[name], _ = json.Marshal(value)
	message, _ = json.Marshal(fields)
	return message
}

// Caller answers messages: the agent itself, or its socket.
type Caller interface {
	Call(ctx context.Context, message Message) (json.RawMessage, error)
}

// Do carries out a request.
func Do[Out any](ctx context.Context, agent Caller, r answered[Out]) (out Out, err error) {
	err = Into(ctx, agent, r, &out)
	return out, err
}

// Into is Do for a request whose type is not known.
func Into(ctx context.Context, agent Caller, r Request, out any) error {
	raw, err := agent.Call(ctx, Encode(r))
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, out)
}

// Send carries out a request whose answer does not matter.
func Send(ctx context.Context, agent Caller, r Request) error {
	_, err := agent.Call(ctx, Encode(r))
	return err
}

// Mux has the handler of each verb, and of each stream. Its zero value has none.
type Mux struct {
	// Route, if set, may name another mux that is to take a message or a stream.
	Route func(context.Context, Header) (*Mux, error)

	verbs   map[string]func(context.Context, Message) (any, error)
	streams map[string]func(context.Context, Message) iter.Seq2[any, error]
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
		m.streams = map[string]func(context.Context, Message) iter.Seq2[any, error]{}
	}
	m.streams[route] = func(ctx context.Context, message Message) iter.Seq2[any, error] {
		return func(yield func(any, error) bool) {
			var in In
			if err := json.Unmarshal(message, &in); err != nil {
				yield(nil, err)
				return
			}
			serve(ctx, in)(func(out Out, err error) bool { return yield(out, err) })
		}
	}
}

// Handles says whether a verb or a stream has a handler.
func (m *Mux) Handles(verb string) bool { return m.verbs[verb] != nil || m.streams[verb] != nil }

// routed is the mux that is to take a message.
func (m *Mux) routed(ctx context.Context, header Header) (*Mux, error) {
	if m.Route == nil {
		return m, nil
	}
	other, err := m.Route(ctx, header)
	return cmp.Or(other, m), err
}

func (m *Mux) stream(ctx context.Context, route string, message Message) iter.Seq2[any, error] {
	header, _ := HeaderOf(message) // Its handler says what is wrong with it.
	header.Verb = route
	to, err := m.routed(ctx, header)
	if serve := to.streams[route]; serve != nil && err == nil {
		return serve(ctx, message)
	}
	return func(yield func(any, error) bool) { yield(nil, cmp.Or(err, unknown(route))) }
}

func unknown(verb string) error {
	return fmt.Errorf("this agent cannot %.40q: run `tabwarden restart`, so that it is the same release as the command", verb)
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
	to, err := m.routed(ctx, header)
	if err != nil {
		return nil, err
	}
	do, known := to.verbs[header.Verb]
	if !known {
		return nil, unknown(header.Verb)
	}
	out, err := do(ctx, message)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}
