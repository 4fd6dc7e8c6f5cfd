package mcp

import (
	"bytes"
	"encoding/json"
)

// JSON-RPC's errors.
const (
	codeInvalid  = -32600
	codeNoMethod = -32601
	codeInternal = -32603
)

// message is one line of MCP, read only as far as routing needs. A line that is no JSON-RPC
// object has only its raw bytes.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Error  *failure        `json:"error"`
	Result *outcome        `json:"result"`
	raw    []byte
}

type failure struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type outcome struct {
	IsError bool       `json:"isError"`
	Content []struct{} `json:"content"` // only to know that there is some
	Meta    object     `json:"_meta"`
	TTL     *int64     `json:"ttlMs"`
}

func parse(line []byte) message {
	m := message{raw: line}
	_ = json.Unmarshal(line, &m)
	return m
}

func (m message) isRequest() bool { return m.Method != "" && m.ID != nil }
func (m message) isReply() bool   { return m.Method == "" && (m.Result != nil || m.Error != nil) }
func (m message) isCall() bool    { return m.Method == "tools/call" && m.ID != nil }

// params are the parts of any message's parameters that the relay reads.
type params struct {
	Name            string          `json:"name"`
	Arguments       json.RawMessage `json:"arguments"`
	RequestID       json.RawMessage `json:"requestId"`
	ProtocolVersion string          `json:"protocolVersion"`
	Capabilities    map[string]any  `json:"capabilities"`
	Notifications   object          `json:"notifications"`
	InputResponses  json.RawMessage `json:"inputResponses"`
	RequestState    json.RawMessage `json:"requestState"`
	Cursor          string          `json:"cursor"`
	Level           string          `json:"level"`
	Meta            struct {
		ProgressToken json.RawMessage `json:"progressToken,omitempty"`
		UseID         string          `json:"claudecode/toolUseId"`
		stateless
	} `json:"_meta"`
}

// stateless is what each request carries in place of a handshake, from MCP 2026-07-28 on.
type stateless struct {
	Version      string `json:"io.modelcontextprotocol/protocolVersion,omitempty"`
	Capabilities any    `json:"io.modelcontextprotocol/clientCapabilities,omitempty"`
}

func (m message) params() (p params) {
	_ = json.Unmarshal(m.Params, &p)
	return p
}

// idKey is the same for an id however its sender escaped it.
func idKey(id json.RawMessage) string {
	var text string
	if json.Unmarshal(id, &text) == nil {
		return `"` + text
	}
	return string(id)
}

// object is a JSON object whose untouched members stay as they came.
type object map[string]json.RawMessage

func asObject(data []byte) object {
	var o object
	if json.Unmarshal(data, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func (o object) with(key string, value any) object {
	o[key] = encode(value)
	return o
}

func member[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

// encode is for values that cannot fail to encode.
func encode(value any) json.RawMessage { return bytes.TrimSuffix(line(value), []byte("\n")) }

func line(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return out.Bytes()
}

// with returns the message with one member replaced.
func (m message) with(key string, value any) message {
	return parse(line(asObject(m.raw).with(key, value)))
}

func (m message) result() object { return asObject(asObject(m.raw)["result"]) }

func envelope() message { return message{raw: []byte(`{"jsonrpc":"2.0"}`)} }

func notification(method string, params any) message {
	return envelope().with("method", method).with("params", params)
}

// replyTo makes a result in the shape that the request's protocol version wants.
func replyTo(request message, result object) message {
	if request.params().Meta.Version != "" {
		result = result.with("resultType", "complete")
	}
	return envelope().with("id", request.ID).with("result", result)
}

func failureOf(request message, code int, text string) message {
	return envelope().with("id", request.ID).with("error", failure{code, text})
}
