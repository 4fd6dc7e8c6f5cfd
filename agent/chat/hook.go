package chat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"tabwarden/agent/chat/recent"
	"tabwarden/agent/home/config"
)

// A call does not say who made it, but Claude Code tells a hook just before. The hook leaves that in
// a file, so it needs neither the agent nor the chat's server.
const (
	callsDir = config.ChatsDir + "/calls"
	maxCalls = 200 // that are kept; only one that never got its result stays
)

// callerID is Claude Code's ids of a chat, and of a subagent within it.
type callerID struct {
	Chat     string `json:"session_id"`
	Subagent string `json:"agent_id,omitempty"`
}

type callNote struct {
	Version int `json:"version"`
	callerID
}

// ErrNoHookInput is the error for input that is not a PreToolUse hook's.
var ErrNoHookInput = errors.New("this is Claude Code's PreToolUse hook, which reads session_id and tool_use_id as JSON from stdin")

// NoteCall reads the input of a PreToolUse hook, and leaves the call's caller for the chat's server.
func NoteCall(home config.Home, hookInput io.Reader) error {
	var input struct {
		callerID
		UseID string `json:"tool_use_id"`
	}
	if json.NewDecoder(hookInput).Decode(&input) != nil || input.Chat == "" || input.UseID == "" {
		return ErrNoHookInput
	}
	calls := recent.Folder(home.Path(callsDir))
	note, _ := json.Marshal(callNote{1, input.callerID})
	if err := calls.MakeRoom(maxCalls); err != nil {
		return err
	}
	return os.WriteFile(calls.File(input.UseID), note, 0o600) // Nobody reads it before the hook has ended.
}

func (c Chat) noteOf(useID string) string { return recent.Folder(c.Home.Path(callsDir)).File(useID) }

// callerOf is the zero callerID for a call that no hook has noted.
func (c Chat) callerOf(useID string) (id callerID, hooked bool, err error) {
	var note callNote
	if useID != "" {
		err = config.ReadJSON(c.noteOf(useID), &note)
	}
	return note.callerID, note.Chat != "", err
}

func (c Chat) forgetCall(useID string) {
	if useID == "" {
		return
	}
	if err := os.RemoveAll(c.noteOf(useID)); err != nil {
		c.Warn(fmt.Errorf("cannot remove the hook's note: %w", err))
	}
}
