// Package cdp is the client of the DevTools protocol. It keeps messages as raw bytes.
package cdp

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/tidwall/gjson"
)

// Message is a reply or an event from Chrome.
type Message struct {
	ID      int    // of a reply
	Method  string // of an event; "" in a reply
	Session string
	Raw     []byte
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

// Encode writes a call.
func Encode(id int, session, method string, params json.RawMessage) []byte {
	raw := append(make([]byte, 0, len(params)+160), `{"id":`...)
	raw = strconv.AppendInt(raw, int64(id), 10)
	raw = gjson.AppendJSONString(append(raw, `,"method":`...), method)
	if session != "" {
		raw = gjson.AppendJSONString(append(raw, `,"sessionId":`...), session)
	}
	if params != nil {
		raw = append(append(raw, `,"params":`...), params...)
	}
	return append(raw, '}')
}

// In is the message as it would be in another DevTools session, or with "" in none. It uses up m.Raw.
func (m Message) In(session string) Message {
	body, last := bytes.CutSuffix(m.Raw, []byte(`,"sessionId":"`+m.Session+`"}`))
	if !last {
		var whole map[string]json.RawMessage
		_ = json.Unmarshal(m.Raw, &whole) // It has been read once already.
		delete(whole, "sessionId")
		body, _ = json.Marshal(whole)
		body = body[:len(body)-1]
	}
	if session != "" {
		body = gjson.AppendJSONString(append(body, `,"sessionId":`...), session)
	}
	body = append(body, '}')
	m.Session, m.Raw = session, body
	return m
}
