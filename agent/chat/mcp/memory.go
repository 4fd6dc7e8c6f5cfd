package mcp

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"tabwarden/agent/chat/recent"
	"tabwarden/agent/home/config"
)

// maxMemories is how many servers a folder remembers.
const maxMemories = 100

// Memory is the file that holds one server's answers to the questions with which a chat opens.
type Memory struct {
	Path    string // is particular to the server's command and settings, in a folder of only such files
	Edition string // changes with the server's version, which voids what the file holds
	// Known is set for a server that is known to have a handshake and only tools. Its handshake is
	// answered even before it has first run.
	Known Info
}

// Info is what a server calls itself.
type Info struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// handshakeVersions are the revisions of MCP that begin with initialize, newest first.
var handshakeVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// answers is the content of a Memory's file.
type answers struct {
	Version int                  `json:"version"`
	Edition string               `json:"edition"`
	Replies map[string]string    `json:"replies"` // whole lines, by topic
	Times   map[string]time.Time `json:"times"`   // at which they came
}

// read takes a file that is damaged, or of another edition, for an empty one.
func (m Memory) read() answers {
	var stored answers
	if config.ReadJSON(m.Path, &stored) != nil || stored.Edition != m.Edition || stored.Replies == nil || stored.Times == nil {
		return answers{Version: 1, Edition: m.Edition, Replies: map[string]string{}, Times: map[string]time.Time{}}
	}
	return stored
}

func (m Memory) isEmpty() bool { return len(m.read().Replies) == 0 }

// recall returns the reply that the server would give, if that is known and still fresh.
func (m Memory) recall(topic string, request message) (message, bool) {
	stored := m.read()
	text, found := stored.Replies[topic]
	switch reply := parse([]byte(text)); {
	case !found:
		return m.presume(request)
	case reply.Result == nil || reply.Result.TTL == nil:
		return reply, true
	default:
		left := *reply.Result.TTL - time.Since(stored.Times[topic]).Abs().Milliseconds()
		return reply.with("result", reply.result().with("ttlMs", left)), left > 0
	}
}

func (m Memory) presume(request message) (message, bool) {
	switch {
	case m.Known == Info{}:
	case request.Method == "server/discover":
		return failureOf(request, codeNoMethod, "Method not found"), true
	case request.Method == "initialize":
		version := handshakeVersions[max(0, slices.Index(handshakeVersions, request.params().ProtocolVersion))]
		return replyTo(request, object{}.with("protocolVersion", version).with("serverInfo", m.Known)), true
	}
	return message{}, false
}

// learn keeps a reply, if it is of a kind that lasts, and otherwise drops any older one.
func (m Memory) learn(topic string, request, reply message) error {
	stored := m.read()
	delete(stored.Replies, topic)
	delete(stored.Times, topic)
	if lasts(request, reply) {
		stored.Replies[topic] = string(reply.with("id", 0).raw)
	}
	if reply.Result != nil && reply.Result.TTL != nil {
		stored.Times[topic] = time.Now()
	}
	folder := recent.Folder(filepath.Dir(m.Path))
	if err := folder.MakeRoom(maxMemories); err != nil {
		return err
	}
	return config.WriteJSON(m.Path, stored)
}

func (m Memory) forget() error { return os.RemoveAll(m.Path) }

// topicOf names what a request asks, within the handshake that has this topic. It is "" for a
// request that only a running server can answer.
func topicOf(request message, handshake string) string {
	switch request.Method {
	case "initialize", "server/discover":
		handshake = ""
	case "tools/list", "logging/setLevel", "prompts/list", "resources/list", "resources/templates/list":
	default:
		return ""
	}
	p := request.params()
	terms := encode([]any{handshake, p.ProtocolVersion, p.Capabilities, p.Meta.stateless, p.Cursor, p.Level})
	return fmt.Sprintf("%s %.8x", request.Method, sha256.Sum256(terms))
}

// lasts says whether the server would give the same reply in the next chat.
func lasts(request, reply message) bool {
	switch request.Method {
	case "server/discover":
		return true // Any error tells the client to use the handshake.
	case "initialize":
		return reply.Result != nil
	case "tools/list", "logging/setLevel":
		return reply.Result != nil || reply.Error.Code == codeNoMethod
	}
	return reply.Error != nil && reply.Error.Code == codeNoMethod // Prompts and resources come and go.
}

func sameTools(a, b message) bool {
	return reflect.DeepEqual(member[any](a.result(), "tools"), member[any](b.result(), "tools"))
}
