package mcp

import (
	"encoding/json"
	"slices"
	"strings"
)

// Voice is what the relay adds to a server's side of the talk.
type Voice struct {
	Instructions string
	// Tools are listed beside the server's, and hide any of the same name. The guard answers them.
	Tools []Tool
	// Parameters returns the schemas of the optional parameters to add to a tool of the server's.
	Parameters func(tool string) map[string]json.RawMessage
	Guard      Guard
}

// Tool describes a tool.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// amend adds the voice to the reply to a request. Most replies come back untouched.
func (v Voice) amend(request, reply message) message {
	switch request.Method {
	case "initialize", "server/discover":
		return v.introduce(reply)
	case "tools/list":
		return v.listTools(request, reply)
	}
	return reply
}

func (v Voice) introduce(reply message) message {
	if reply.Result == nil {
		return reply
	}
	result := reply.result()
	capabilities := asObject(result["capabilities"])
	// A remembered list may turn out to be wrong.
	capabilities.with("tools", asObject(capabilities["tools"]).with("listChanged", true))
	instructions := strings.TrimSpace(member[string](result, "instructions") + "\n\n" + v.Instructions)
	return reply.with("result", result.with("capabilities", capabilities).with("instructions", instructions))
}

func (v Voice) listTools(request, reply message) message {
	if reply.Error != nil && reply.Error.Code == codeNoMethod {
		return replyTo(request, object{}.with("tools", v.Tools))
	} else if reply.Result == nil {
		return reply
	}
	result, tools := reply.result(), []json.RawMessage{}
	for _, tool := range member[[]json.RawMessage](result, "tools") {
		name := member[string](asObject(tool), "name")
		if !slices.ContainsFunc(v.Tools, func(own Tool) bool { return own.Name == name }) {
			tools = append(tools, withParameters(tool, v.Parameters(name)))
		}
	}
	if request.params().Cursor == "" {
		for _, tool := range v.Tools {
			tools = append(tools, encode(tool))
		}
	}
	return reply.with("result", result.with("tools", tools))
}

func withParameters(tool json.RawMessage, added map[string]json.RawMessage) json.RawMessage {
	if len(added) == 0 {
		return tool
	}
	whole := asObject(tool)
	schema := asObject(whole["inputSchema"])
	properties := asObject(schema["properties"])
	for name, parameter := range added {
		properties.with(name, parameter)
	}
	return encode(whole.with("inputSchema", schema.with("properties", properties)))
}
