package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// object is a JSON object that keeps its members' order, and their values' spelling.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

var errNoObject = errors.New("it is not a JSON object")

// parseObject takes nothing, and null, for an empty object.
func parseObject(data []byte) (o object, err error) {
	if text := string(bytes.TrimSpace(data)); text == "" || text == "null" {
		return nil, nil
	}
	if mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(data[:max(mistake.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("line %d is not valid JSON, which allows no comments, trailing commas or curly quotes (%w)", line, mistake)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil, errNoObject
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		m := member{name: fmt.Sprint(name)}
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		o = append(o, m)
	}
	return o, nil
}

// index finds the last member of a name, which is the one that JavaScript reads.
func (o object) index(name string) int {
	for i, m := range slices.Backward(o) {
		if m.name == name {
			return i
		}
	}
	return -1
}

func (o object) get(name string) json.RawMessage {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) with(name string, value json.RawMessage) object {
	if i := o.index(name); i >= 0 {
		return slices.Concat(o[:i], object{{name, value}}, o[i+1:])
	}
	return slices.Concat(o, object{{name, value}})
}

func (o object) without(name string) object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return m.name == name })
}

func (o object) raw() json.RawMessage {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encode(m.name), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// encode is for values that are made of strings, and so cannot fail.
func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}
