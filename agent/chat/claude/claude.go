// Package claude registers tabwarden's MCP server with Claude Code and Claude Desktop.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Result is what became of one client's entry.
type Result string

// The results.
const (
	Added     Result = "added"
	Updated   Result = "updated"  // it was tabwarden's already
	Replaced  Result = "replaced" // it was another server's
	Unchanged Result = "unchanged"
	NotFound  Result = "not_found" // the client is not installed
	Failed    Result = "failed"
)

// Outcome is the report on one client.
type Outcome struct {
	Client string   `json:"client"`
	Result Result   `json:"result"`
	File   string   `json:"file,omitempty"`
	Backup string   `json:"backup,omitempty"`
	Notes  []string `json:"notes,omitempty"` // why it failed, or what is left for the person to do
}

// Registered says whether the client now has the entry.
func (o Outcome) Registered() bool {
	return slices.Contains([]Result{Added, Updated, Replaced, Unchanged}, o.Result)
}

// Failed says whether the client is installed, and could not be given the entry.
func (o Outcome) Failed() bool { return o.Result == Failed }

func (o *Outcome) note(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}

// codeFile and desktopFile are "" for a user with no home.
func codeFile() string {
	home, _ := os.UserHomeDir()
	if folder := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home); folder != "" {
		return filepath.Join(folder, ".claude.json")
	}
	return ""
}

func desktopFile() string {
	if root, err := os.UserConfigDir(); err == nil {
		return filepath.Join(root, "Claude", "claude_desktop_config.json")
	}
	return ""
}

// RegisterCode registers e with Claude Code, for every folder.
func RegisterCode(ctx context.Context, e Entry) Outcome {
	o := Outcome{Client: "Claude Code", File: codeFile()}
	program, missing := exec.LookPath("claude")
	if o.File == "" || missing != nil && !exists(o.File) {
		return Outcome{Client: o.Client, Result: NotFound}
	}
	s, err := readSettings(o.File, serversKey)
	old := s.section.get(CodeName)
	o.register(s, err, e, old, e.over(old), func(entry json.RawMessage) error {
		if missing != nil {
			return s.write(s.section.with(CodeName, entry))
		}
		// Running chats rewrite the file too, and only Claude Code's own command takes turns with them.
		return command(program).register(ctx, s, e, entry)
	})
	for _, folder := range foldersWithOwnEntry(s) {
		o.note("%s has its own %q, which wins there. To remove it, run in that folder: claude mcp remove --scope local %[2]s", folder, CodeName)
	}
	return o
}

// RegisterDesktop registers e with Claude Desktop, and renames an entry of tabwarden's that has Claude Code's name.
func RegisterDesktop(e Entry) Outcome {
	o := Outcome{Client: "Claude Desktop", File: desktopFile()}
	if o.File == "" || !exists(filepath.Dir(o.File)) {
		return Outcome{Client: o.Client, Result: NotFound}
	}
	s, err := readSettings(o.File, serversKey)
	servers, old, clashing := s.section, s.section.get(DesktopName), s.section.get(CodeName)
	entry := e.over(old)
	if e.runsSameServer(decodeEntry(clashing)) {
		servers = servers.without(CodeName)
		if old == nil {
			old = clashing
		}
		if entry = e.over(old); entry == nil {
			entry = old
		}
	} else if clashing != nil {
		o.note("Its entry %q is another server, which replaces tabwarden in the Code tab. Remove or rename it.", CodeName)
	}
	o.register(s, err, e, old, entry, func(entry json.RawMessage) error { return s.write(servers.with(DesktopName, entry)) })
	if o.Registered() && o.Result != Unchanged {
		o.note("Quit Claude Desktop and open it again. If it has then dropped the entry, run this while it is closed.")
	}
	return o
}

// register writes an entry in old's place, unless it is nil or the settings could not be read, and fills in the outcome.
func (o *Outcome) register(s settings, err error, e Entry, old, entry json.RawMessage, write func(json.RawMessage) error) {
	if err == nil && entry != nil {
		if o.Backup, err = s.backUp(); err == nil {
			err = write(entry)
		}
	}
	switch {
	case err != nil:
		o.Result = Failed
		o.note("%v", err)
	case entry == nil:
		o.Result = Unchanged
	case old == nil:
		o.Result = Added
	case e.runsSameServer(decodeEntry(old)):
		o.Result = Updated
	default:
		o.Result = Replaced
		o.note("Another server had the same name. The backup has its entry.")
	}
}

func foldersWithOwnEntry(s settings) []string {
	var projects map[string]struct{ MCPServers map[string]json.RawMessage }
	_ = json.Unmarshal(s.top.get("projects"), &projects) // What does not fit has no entry.
	return slices.DeleteFunc(slices.Sorted(maps.Keys(projects)), func(folder string) bool { return projects[folder].MCPServers[CodeName] == nil })
}

// command is the path of Claude Code's program.
type command string

func (c command) register(ctx context.Context, s settings, e Entry, entry json.RawMessage) error {
	old := s.section.get(CodeName)
	if old == nil {
		return c.run(ctx, e.addArgs()...)
	}
	// It will not add over an entry. Between the two steps, Ctrl-C would leave none.
	ctx = context.WithoutCancel(ctx)
	if err := c.run(ctx, "mcp", "remove", "--scope", "user", CodeName); err != nil {
		return err
	}
	add := func(entry json.RawMessage) error {
		return c.run(ctx, "mcp", "add-json", "--scope", "user", CodeName, string(entry))
	}
	err := add(entry)
	if err != nil && add(old) != nil {
		return errors.Join(err, s.write(s.section))
	}
	return err
}

func (c command) run(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(c), args...)
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of Ctrl-C's reach
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("`claude mcp %s` failed (%w): %s", args[1], cmp.Or(ctx.Err(), err), strings.TrimSpace(string(out)))
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
