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

// RegisterCode registers e with Claude Code, for every folder.
func RegisterCode(ctx context.Context, e Entry) Outcome {
	home, _ := os.UserHomeDir()
	folder := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home)
	o := Outcome{Client: "Claude Code", File: filepath.Join(folder, ".claude.json")}
	program, err := exec.LookPath("claude")
	if folder == "" || err != nil && !exists(o.File) {
		return Outcome{Client: o.Client, Result: NotFound}
	}
	// Running chats rewrite the file too, and only Claude Code's own command takes turns with them.
	write := settings.write
	if err == nil {
		write = func(s settings, entry json.RawMessage) error { return command(program).register(ctx, s, e, entry) }
	}
	s := o.register(e, write)
	for _, folder := range foldersWithOwnEntry(s) {
		o.note("%s has its own %q, which wins there. To remove it, run in that folder: claude mcp remove --scope local %[2]s", folder, Name)
	}
	return o
}

// RegisterDesktop registers e with Claude Desktop.
func RegisterDesktop(e Entry) Outcome {
	root, err := os.UserConfigDir()
	o := Outcome{Client: "Claude Desktop", File: filepath.Join(root, "Claude", "claude_desktop_config.json")}
	if err != nil || !exists(filepath.Dir(o.File)) {
		return Outcome{Client: o.Client, Result: NotFound}
	}
	if o.register(e, settings.write); o.Registered() && o.Result != Unchanged {
		o.note("Quit Claude Desktop and open it again. If it has then dropped the entry, run this while it is closed.")
	}
	return o
}

// register fills in the outcome, and returns the settings as they were.
func (o *Outcome) register(e Entry, write func(settings, json.RawMessage) error) settings {
	s, err := readSettings(o.File)
	old := s.servers.get(Name)
	entry := e.over(old)
	if err == nil && entry != nil {
		if o.Backup, err = s.backUp(); err == nil {
			err = write(s, entry)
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
		o.note("Another server had the name %q. The backup has its entry.", Name)
	}
	return s
}

func foldersWithOwnEntry(s settings) []string {
	var projects map[string]struct{ MCPServers map[string]json.RawMessage }
	_ = json.Unmarshal(s.top.get("projects"), &projects) // What does not fit has no entry.
	return slices.DeleteFunc(slices.Sorted(maps.Keys(projects)), func(folder string) bool { return projects[folder].MCPServers[Name] == nil })
}

// command is the path of Claude Code's program.
type command string

func (c command) register(ctx context.Context, s settings, e Entry, entry json.RawMessage) error {
	old := s.servers.get(Name)
	if old == nil {
		return c.run(ctx, e.addArgs()...)
	}
	// It will not add over an entry. Between the two steps, Ctrl-C would leave none.
	ctx = context.WithoutCancel(ctx)
	if err := c.run(ctx, "mcp", "remove", "--scope", "user", Name); err != nil {
		return err
	}
	add := func(entry json.RawMessage) error {
		return c.run(ctx, "mcp", "add-json", "--scope", "user", Name, string(entry))
	}
	err := add(entry)
	if err != nil && add(old) != nil {
		return errors.Join(err, s.write(old))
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
