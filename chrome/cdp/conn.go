package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"

	"github.com/coder/websocket"
)

// ReservedID and the ids below it are for a Conn's own calls. Messages sent with Write use others.
const ReservedID = -1_000_000_000

// maxMessage is the size of Chrome's own send buffer.
const maxMessage = 256 << 20

// ErrClosed is the result of a call on a connection that has ended.
var ErrClosed = errors.New("the connection to Chrome has closed")

// Object is a JSON object, such as a call's parameters.
type Object = map[string]any

// Error is a call's failure, in the protocol's form.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Target describes a page, frame, worker or other thing that a session can attach to.
type Target struct {
	ID              string `json:"targetId"`
	Type            string `json:"type"`
	URL             string `json:"url"`
	Subtype         string `json:"subtype"`
	Opener          string `json:"openerId"`
	CanAccessOpener bool   `json:"canAccessOpener"`
	Parent          string `json:"parentId"`
	ParentFrame     string `json:"parentFrameId"`
	Context         string `json:"browserContextId"` // its profile, or other browser context
}

// Params decodes an event's parameters. Fields that do not fit keep their zero values.
func Params[T any](m Message) T {
	var event struct{ Params T }
	_ = json.Unmarshal(m.Raw, &event)
	return event.Params
}

// Conn is a connection to Chrome.
type Conn struct {
	socket *websocket.Conn
	done   chan struct{}
	err    error // set before done is closed

	mu      sync.Mutex
	calls   int
	waiting map[int]chan<- reply
}

type reply struct {
	Result json.RawMessage
	Error  *Error
}

// Dial connects to a DevTools address. Events, and replies to what was sent with Write, go to
// handle one at a time, in order. It must not keep Raw or wait for a Call on this connection.
func Dial(ctx context.Context, address string, handle func(Message)) (*Conn, error) {
	socket, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: Loopback}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, fmt.Errorf("connecting to Chrome: %w", err)
	}
	socket.SetReadLimit(maxMessage)
	c := &Conn{socket: socket, done: make(chan struct{}), waiting: map[int]chan<- reply{}}
	go func() {
		defer close(c.done)
		defer c.Close()
		c.err = ReadEach(socket, func(raw []byte) {
			switch m, err := Read(raw); {
			case err != nil:
				slog.Warn("dropped a message from Chrome", "because", err, "bytes", len(raw))
			case m.ID <= ReservedID:
				c.deliver(m)
			case handle != nil:
				handle(m)
			}
		})
	}()
	return c, nil
}

func (c *Conn) deliver(m Message) {
	c.mu.Lock()
	waiter := c.waiting[m.ID]
	delete(c.waiting, m.ID)
	c.mu.Unlock()
	if waiter == nil {
		return
	}
	var r reply
	if err := json.Unmarshal(m.Raw, &r); err != nil {
		r.Error = &Error{Message: err.Error()}
	}
	waiter <- r
}

// Call makes a call and decodes its result, unless result is nil. The root session is "".
func (c *Conn) Call(ctx context.Context, session, method string, params, result any) error {
	answer := make(chan reply, 1)
	id, err := c.send(session, method, params, answer)
	defer func() {
		c.mu.Lock()
		delete(c.waiting, id)
		c.mu.Unlock()
	}()
	if err != nil {
		return err
	}
	select {
	case r := <-answer:
		if r.Error != nil {
			return r.Error
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(r.Result, result)
	case <-c.done:
		return ErrClosed
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	}
}

// Send makes a call whose outcome does not matter.
func (c *Conn) Send(session, method string, params any) {
	_, _ = c.send(session, method, params, nil)
}

func (c *Conn) send(session, method string, params any, answer chan<- reply) (int, error) {
	c.mu.Lock()
	c.calls = (c.calls + 1) % (ReservedID - math.MinInt32) // Chrome's ids have 32 bits.
	id := ReservedID - c.calls
	if answer != nil {
		c.waiting[id] = answer
	}
	c.mu.Unlock()
	raw, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Session string `json:"sessionId,omitempty"`
		Params  any    `json:"params,omitempty"`
	}{id, method, session, params})
	if err != nil {
		return id, err
	}
	return id, c.Write(raw)
}

// Write sends a message as it is.
func (c *Conn) Write(raw []byte) error {
	if err := c.socket.Write(context.Background(), websocket.MessageText, raw); err != nil {
		return ErrClosed
	}
	return nil
}

// Attach starts a session with a target, and returns the session's id.
func (c *Conn) Attach(ctx context.Context, target string) (string, error) {
	var result struct{ SessionID string }
	err := c.Call(ctx, "", "Target.attachToTarget", Object{"targetId": target, "flatten": true}, &result)
	return result.SessionID, err
}

// Detach ends a session that Attach started.
func (c *Conn) Detach(session string) {
	c.Send("", "Target.detachFromTarget", Object{"sessionId": session})
}

// Targets lists the targets of one type.
func (c *Conn) Targets(ctx context.Context, kind string) ([]Target, error) {
	var result struct{ TargetInfos []Target }
	err := c.Call(ctx, "", "Target.getTargets", Object{"filter": []Object{{"type": kind}}}, &result)
	return result.TargetInfos, err
}

// Evaluate runs JavaScript in a session, awaits its value and decodes it.
func (c *Conn) Evaluate(ctx context.Context, session, expression string, value any) error {
	var outcome struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	params := Object{"expression": expression, "awaitPromise": true, "returnByValue": true}
	if err := c.Call(ctx, session, "Runtime.evaluate", params, &outcome); err != nil {
		return err
	}
	if outcome.ExceptionDetails != nil {
		return errors.New(outcome.ExceptionDetails.Exception.Description)
	}
	return json.Unmarshal(outcome.Result.Value, value)
}

// Done is closed once the connection has ended and the last message has been handled.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err is nil until Done is closed, and then says why.
func (c *Conn) Err() error {
	select {
	case <-c.done:
		return fmt.Errorf("%w: %w", ErrClosed, c.err)
	default:
		return nil
	}
}

// Close ends the connection. Chrome then undoes all that its sessions had set up.
func (c *Conn) Close() { _ = c.socket.CloseNow() }
