package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"tabwarden/launchd"
)

// What the server is registered as.
const (
	CodeName    = "playwright" // so that prompts and permissions that name Playwright MCP's tools keep working
	DesktopName = "tabwarden"  // since in Desktop's Code tab, an entry replaces Claude Code's of the same name
)

// Entry is how a client starts an MCP server.
type Entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// Line is the shell command that registers e with Claude Code, for every folder.
func (e Entry) Line() string {
	return launchd.Command(append([]string{"claude"}, e.addArgs()...)).String()
}

func (e Entry) addArgs() []string {
	args := []string{"mcp", "add"}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		args = append(args, "--env", name+"="+e.Env[name]) // It takes every word up to the next flag.
	}
	return slices.Concat(args, []string{"--scope", "user", CodeName, "--", e.Command}, e.Args)
}

// decodeEntry gives the zero Entry for what is none.
func decodeEntry(raw json.RawMessage) (e Entry) {
	if json.Unmarshal(raw, &e) != nil {
		return Entry{}
	}
	return e
}

// runsSameServer says whether old is an earlier registration of e's program, wherever that was.
func (e Entry) runsSameServer(old Entry) bool {
	return (old.Command == e.Command || filepath.Base(old.Command) == "tabwarden") && len(old.Args) > 0 && old.Args[0] == "mcp"
}

// over returns the entry to put in old's place, or nil if old is right. An earlier registration
// keeps the arguments, variables and other keys that the person gave it.
func (e Entry) over(raw json.RawMessage) json.RawMessage {
	old := decodeEntry(raw)
	if !e.runsSameServer(old) {
		return encode(e)
	}
	env := map[string]string{}
	maps.Copy(env, old.Env)
	maps.Copy(env, e.Env)
	if _, hasPath := e.Env["PATH"]; hasPath {
		env["PATH"] = cmp.Or(old.Env["PATH"], e.Env["PATH"]) // It differs from shell to shell.
	}
	if old.Command == e.Command && maps.Equal(env, old.Env) {
		return nil
	}
	kept, _ := parseObject(raw) // It has just been decoded.
	return kept.with("command", encode(e.Command)).with("env", encode(env)).raw()
}
