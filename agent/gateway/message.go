package gateway

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"tabwarden/chrome/cdp"
)

// The protocol's error codes.
const (
	codeNoSession = -32001
	codeRefused   = -32000
	codeMalformed = -32600
	codeBadParams = -32602
)

// fields is a JSON object. Unlike a struct, a map takes each key once and in its exact case.
type fields map[string]json.RawMessage

// get decodes a field, and leaves value alone if there is none.
func (f fields) get(key string, value any) error {
	if raw, ok := f[key]; ok && json.Unmarshal(raw, value) != nil {
		return &cdp.Error{Code: codeBadParams, Message: fmt.Sprintf("tabwarden: %s has the wrong type", key)}
	}
	return nil
}

// call is a client's message. Chrome never sees the client's own bytes, only what encode writes, so
// a repeated, escaped or oddly cased key cannot mean one thing to us and another to Chrome.
type call struct {
	id      int32
	method  string
	session string
	params  json.RawMessage
}

// parseCall does without reflection, which with cold caches, as between two calls, takes a tenth of
// the time that the gateway adds to a call.
func parseCall(raw []byte) (c call, err error) {
	malformed := func(why string) (call, error) {
		return c, &cdp.Error{Code: codeMalformed, Message: "tabwarden: " + why}
	}
	envelope := gjson.ParseBytes(raw)
	if !utf8.Valid(raw) || !json.Valid(raw) || !envelope.IsObject() {
		return malformed("a message must be a JSON object")
	}
	var id, method, session, params gjson.Result
	for key, value := range envelope.ForEach {
		switch key.Str {
		case "id":
			id = value
		case "method":
			method = value
		case "sessionId":
			session = value
		case "params":
			params = value
		}
	}
	number, err := strconv.ParseInt(id.Raw, 10, 32)
	if err != nil || number <= cdp.ReservedID {
		return malformed(fmt.Sprintf("a message needs a 32-bit integer id above %d", cdp.ReservedID))
	}
	c = call{id: int32(number), method: strings.Clone(method.Str), session: strings.Clone(session.Str)} // They outlive a large message.
	switch {
	case c.method == "" || session.Type != gjson.String && session.Type != gjson.Null:
		return malformed("a message needs a method, and it and any sessionId must be strings")
	case params.IsObject():
		c.params = json.RawMessage(params.Raw)
	case params.Type != gjson.Null:
		return malformed("params must be an object")
	}
	return c, nil
}

// read decodes the named parameters, and returns them all. It rewrites the parameters too, so that
// Chrome gets the values that were read.
func (c *call) read(wanted cdp.Object) (fields, error) {
	params := fields{}
	if c.params != nil {
		if err := json.Unmarshal(c.params, &params); err != nil {
			return nil, err
		}
	}
	for key, value := range wanted {
		if err := params.get(key, value); err != nil {
			return nil, err
		}
	}
	c.params = encode(params)
	return params, nil
}

func (c *call) encode() []byte { return cdp.Encode(int(c.id), c.session, c.method, c.params) }

// encode is json.Marshal for values that always have a JSON form.
func encode(value any) []byte {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return raw
}
