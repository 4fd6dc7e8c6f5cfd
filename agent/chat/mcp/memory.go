package mcp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"tabwarden/agent/home/config"
)

// maxMemories is how many servers a folder remembers.
const maxMemories = 100

// Memory is the file that holds one server's answers to the questions with which a chat opens.
// The zero Memory holds nothing and keeps nothing.
type Memory struct {
	Path    string // is particular to the server's command and settings, in a folder of only such files
	Edition string // changes with the server's version, which voids what the file holds
}

// answers is the content of that file.
type answers struct {
	Version int               `json:"version"`
	Edition string            `json:"edition"`
	Replies map[string]string `json:"replies"` // whole lines, by topic
}

// read takes a file that is damaged, or of another edition, for an empty one.
func (m Memory) read() map[string]string {
	var stored answers
	if m.Path == "" || config.ReadJSON(m.Path, &stored) != nil || stored.Edition != m.Edition || stored.Replies == nil {
		return map[string]string{}
	}
	return stored.Replies
}

// learn keeps a reply, if it is of a kind that lasts, and otherwise drops any older one.
func (m Memory) learn(topic string, request, reply message) error {
	if m.Path == "" {
		return nil
	}
	replies := m.read()
	if delete(replies, topic); lasts(request, reply) {
		replies[topic] = string(reply.with("id", 0).raw)
	}
	if err := os.MkdirAll(filepath.Dir(m.Path), 0o700); err != nil {
		return err
	}
	if err := config.WriteJSON(m.Path, answers{Version: 1, Edition: m.Edition, Replies: replies}); err != nil {
		return err
	}
	return prune(filepath.Dir(m.Path))
}

// prune removes the oldest memories of a folder that has too many.
func prune(dir string) error {
	entries, err := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), maxMemories):] {
		err = errors.Join(err, Memory{Path: filepath.Join(dir, old.Name())}.forget())
	}
	return err
}

func (m Memory) forget() error {
	if err := os.Remove(m.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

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

func sameResult(a, b message) bool {
	return reflect.DeepEqual(member[any](asObject(a.raw), "result"), member[any](asObject(b.raw), "result"))
}
