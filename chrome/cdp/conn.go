package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
)

// large is the size from which a message's sender waits until it has been written. So no sender has
// more than one of those ahead of another's.
const large = 64 << 10

// ErrClosed is the result of a call on a connection that has ended.
var ErrClosed = errors.New("the connection to Chrome has closed")

// Conn is a browser session, with every DevTools session that is started in it. To its user it is a whole
// connection, whose own session is "". Many share one pipe, and none waits for another's reader.
type Conn struct {
	line    *line
	parent  *Conn
	session string
	lasting bool
	handle  func(Message)
	inbox   *queue[Message]
	closed  atomic.Bool
	cause   atomic.Pointer[error]
	done    chan struct{}
}

func (l *line) newConn(parent *Conn, session string, handle func(Message)) *Conn {
	c := &Conn{line: l, parent: parent, session: session, handle: handle, inbox: newQueue[Message](), done: make(chan struct{})}
	l.mu.Lock()
	defer l.mu.Unlock()
	if parent == nil {
		l.sessions[session] = route{conn: c}
	} else if r, alive := l.sessions[session]; alive {
		l.sessions[session] = route{c, r.parent}
	} else {
		c.inbox.close()
	}
	go c.deliverAll()
	return c
}

// Open starts a browser session within this one. Events, and replies to what is relayed, go to handle one
// at a time, in order. It may be nil, and must not wait for a Call on the new Conn.
func (c *Conn) Open(ctx context.Context, handle func(Message)) (*Conn, error) {
	var attached struct{ SessionID string }
	if err := c.Call(ctx, "", "Target.attachToBrowserTarget", nil, &attached); err != nil {
		return nil, fmt.Errorf("connecting to Chrome: %w", err)
	}
	return c.line.newConn(c, attached.SessionID, handle), nil
}

// Lasting is Open for a session that nothing of ours ends: it is in no other, and closing it only stops
// listening. It takes over an earlier reader's session, if Chrome still has that.
func (c *Conn) Lasting(ctx context.Context, earlier string, handle func(Message)) (conn *Conn, err error) {
	l := c.line
	if earlier != "" && l.root.Call(ctx, earlier, "Browser.getVersion", nil, nil) == nil {
		l.mu.Lock()
		l.sessions[earlier] = route{conn: l.root}
		l.mu.Unlock()
		conn = l.newConn(l.root, earlier, handle)
	} else if conn, err = l.root.Open(ctx, handle); err != nil {
		return nil, err
	}
	conn.lasting = true
	return conn, nil
}

// Session is Chrome's id for the browser session.
func (c *Conn) Session() string { return c.session }

func (c *Conn) deliverAll() {
	defer close(c.done)
	defer c.closed.Store(true)
	for m := range c.inbox.all {
		if c.closed.Load() {
			return
		}
		c.deliver(m)
	}
}

// deliver answers calls in order with the events, so that a caller has heard all that came before its answer.
func (c *Conn) deliver(m Message) {
	switch {
	case m.Method == "" && c.line.isOwn(m.ID):
		if answer := c.line.takeWaiter(m.ID); answer != nil {
			answer <- m.Raw
		}
	case c.handle == nil:
	case m.Session == c.session && c.session != "":
		c.handle(m.In(""))
	default:
		c.handle(m)
	}
}

// Call makes a call and decodes its result, unless result is nil.
func (c *Conn) Call(ctx context.Context, session, method string, params, result any) error {
	answer := make(chan []byte, 1)
	id := c.line.nextID(waiter{c, answer})
	defer c.line.takeWaiter(id)
	if err := c.send(ctx, id, session, method, params); err != nil {
		return err
	}
	select {
	case raw := <-answer:
		return decodeReply(raw, result)
	case <-c.done:
		if len(answer) > 0 {
			return decodeReply(<-answer, result)
		}
		return ErrClosed
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	}
}

func decodeReply(raw []byte, result any) error {
	reply := struct {
		Result any
		Error  *Error
	}{Result: result}
	if err := json.Unmarshal(raw, &reply); err != nil || reply.Error == nil {
		return err
	}
	return reply.Error
}

// Send makes a call whose outcome does not matter.
func (c *Conn) Send(session, method string, params any) {
	_ = c.send(context.Background(), c.line.nextID(waiter{}), session, method, params)
}

func (c *Conn) send(ctx context.Context, id int, session, method string, params any) (err error) {
	var raw []byte
	if params != nil {
		if raw, err = json.Marshal(params); err != nil {
			return err
		}
	}
	if string(raw) == "null" {
		raw = nil
	}
	return c.Relay(ctx, id, session, method, raw)
}

// Relay sends another's call, whose reply goes to the Conn's handler. Its parameters must be valid JSON.
func (c *Conn) Relay(ctx context.Context, id int, session, method string, params json.RawMessage) error {
	message := outgoing{raw: Encode(id, cmp.Or(session, c.session), method, params)}
	size := len(message.raw)
	if size > MaxMessage {
		return errTooLarge
	} else if size >= large {
		message.written = make(chan struct{})
	}
	if c.closed.Load() || !c.line.outbox.add(message, size) {
		return ErrClosed
	}
	if message.written == nil {
		return nil
	}
	select {
	case <-message.written:
		return nil
	case <-c.done:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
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
	default:
		return nil
	}
	if cause := c.line.root.cause.Load(); cause != nil {
		return fmt.Errorf("%w: %w", ErrClosed, *cause)
	}
	return ErrClosed
}

// Close ends the session, and those that were opened in it. Chrome then undoes all that they had set up.
func (c *Conn) Close() {
	switch {
	case c.parent == nil:
		c.closed.Store(true)
		c.end(io.ErrClosedPipe)
	case !c.closed.Swap(true):
		c.line.forget(c.session)
		if !c.lasting {
			c.parent.Detach(c.session)
		}
	}
}

// end is for the pipe's own session, when the pipe has ended.
func (c *Conn) end(cause error) {
	if c.cause.CompareAndSwap(nil, &cause) {
		c.line.outbox.close()
		c.line.forget("")
		c.line.hangUp()
	}
}
