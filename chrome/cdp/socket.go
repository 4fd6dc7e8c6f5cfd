// Package cdp carries DevTools protocol messages, and keeps them as raw bytes.
package cdp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"weak"

	"github.com/coder/websocket"
)

// ReadEach passes each message of a WebSocket to handle, until the socket fails. The bytes are
// valid only during the call.
func ReadEach(socket *websocket.Conn, handle func([]byte)) error {
	var spare weak.Pointer[bytes.Buffer] // weak, so that one huge screenshot does not hold memory for good
	for {
		_, reader, err := socket.Reader(context.Background())
		if err != nil {
			return err
		}
		buffer := spare.Value()
		if buffer == nil {
			buffer = new(bytes.Buffer)
			spare = weak.Make(buffer)
		}
		if _, err := buffer.ReadFrom(reader); err != nil {
			return err
		}
		handle(buffer.Bytes())
		buffer.Reset()
	}
}

// Message is a reply or an event from Chrome.
type Message struct {
	ID      int    // of a reply
	Method  string // of an event; "" in a reply
	Session string
	Raw     []byte
}

// In is the message as it would be in another DevTools session, or with "" in none.
func (m Message) In(session string) []byte {
	var whole map[string]json.RawMessage
	body, last := bytes.CutSuffix(m.Raw, []byte(`,"sessionId":"`+m.Session+`"}`))
	if !last && json.Unmarshal(m.Raw, &whole) == nil {
		delete(whole, "sessionId")
		body, _ = json.Marshal(whole)
		body = body[:len(body)-1]
	}
	if session == "" {
		return slices.Concat(body, []byte(`}`))
	}
	return slices.Concat(body, []byte(`,"sessionId":`+strconv.Quote(session)+`}`))
}

// Read reads the envelope of a message from Chrome.
func Read(raw []byte) (Message, error) {
	if m, ok := peek(raw); ok {
		return m, nil
	}
	var whole struct {
		ID                *int
		Method, SessionID string
		Error             *Error
	}
	switch err := json.Unmarshal(raw, &whole); {
	case err != nil:
		return Message{}, err
	case whole.ID != nil:
		return Message{ID: *whole.ID, Session: whole.SessionID, Raw: raw}, nil
	case whole.Method != "":
		return Message{Method: whole.Method, Session: whole.SessionID, Raw: raw}, nil
	case whole.Error != nil:
		return Message{}, whole.Error
	}
	return Message{}, errors.New("it has neither an id nor a method")
}

// peek reads a message's envelope without scanning its body. That is sound only for what Chrome
// writes, which has the id or the method first and the session last.
func peek(raw []byte) (m Message, ok bool) {
	m.Raw = raw
	if body, found := bytes.CutSuffix(raw, []byte(`"}`)); found {
		start := bytes.LastIndexByte(body, '"') + 1
		if bytes.HasSuffix(body[:start], []byte(`,"sessionId":"`)) {
			m.Session = string(body[start:])
		}
	}
	if rest, found := bytes.CutPrefix(raw, []byte(`{"method":"`)); found {
		method, _, _ := bytes.Cut(rest, []byte(`"`))
		m.Method = string(method)
		return m, m.Method != ""
	}
	rest, found := bytes.CutPrefix(raw, []byte(`{"id":`))
	digits, _, _ := bytes.Cut(rest, []byte(`,`))
	id, err := strconv.Atoi(string(digits))
	m.ID = id
	return m, found && err == nil
}
