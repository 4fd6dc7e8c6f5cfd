package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// Voice is what the relay adds to a server's side of the talk.
type Voice struct {
	Instructions string
	Tools        []Tool
	Guard        Guard
}

// Tool is a tool that the relay serves itself. It hides a server's tool of the same name.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`

	// Run gives the text of the result, or of the failure.
	Run func(ctx context.Context, arguments json.RawMessage) (string, error) `json:"-"`
	// Waiting is set for a tool that may take long. It is the text of its progress reports, and
	// such a tool is cancelled when the client goes.
	Waiting string `json:"-"`
}

// Call is one use of a tool.
type Call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// Guard has a say in tool calls.
type Guard interface {
	// Before may delay a call of the server's, or fail it. With use, it can make calls of its own first.
	Before(ctx context.Context, call Call, use func(Call) error) error
	// After returns any text to add to the result of a call, the server's or the relay's.
	After(call Call, failed bool) string
}

func (v Voice) tool(name string) (Tool, bool) {
	at := slices.IndexFunc(v.Tools, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return Tool{}, false
	}
	return v.Tools[at], true
}

// amend adds the voice to the reply to a request. Most replies come back untouched.
func (v Voice) amend(request, reply message) message {
	switch request.Method {
	case "initialize", "server/discover":
		return v.introduce(reply)
	case "tools/list":
		return v.listTools(request, reply)
	case "tools/call":
		return v.remark(request.call(), reply)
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
	result := reply.result()
	tools := slices.DeleteFunc(member[[]json.RawMessage](result, "tools"), func(tool json.RawMessage) bool {
		_, hidden := v.tool(member[string](asObject(tool), "name"))
		return hidden
	})
	if request.params().Cursor == "" {
		for _, tool := range v.Tools {
			tools = append(tools, encode(tool))
		}
	}
	return reply.with("result", result.with("tools", append([]json.RawMessage{}, tools...)))
}

func (v Voice) remark(call Call, reply message) message {
	if reply.Result != nil && reply.Result.Content == nil {
		return reply // It is a task or a question, and the tool has yet to finish.
	}
	remark := v.Guard.After(call, reply.failed())
	switch {
	case remark == "":
		return reply
	case reply.Error != nil:
		return reply.with("error", asObject(asObject(reply.raw)["error"]).with("message", reply.Error.Message+"\n\n"+remark))
	}
	result := reply.result()
	return reply.with("result", result.with("content", append(member[[]json.RawMessage](result, "content"), textPart(remark))))
}

func (m message) call() Call {
	p := m.params()
	return Call{p.Name, p.Arguments}
}

func textPart(text string) json.RawMessage {
	return encode(object{}.with("type", "text").with("text", text))
}

// toolReply makes the result of a call that the server never saw.
func toolReply(request message, text string, err error) message {
	result := object{}
	if err != nil {
		text = err.Error()
		result.with("isError", true)
	}
	return replyTo(request, result.with("content", []json.RawMessage{textPart(text)}))
}

// complaint is what a failed reply says.
func (m message) complaint() string {
	if m.Error != nil {
		return m.Error.Message
	}
	var texts []string
	for _, part := range member[[]object](m.result(), "content") {
		texts = append(texts, member[string](part, "text"))
	}
	return strings.Join(texts, "\n")
}
