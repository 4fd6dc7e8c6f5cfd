package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var ours = Entry{Command: "/opt/Zoë's bin/tabwarden", Args: []string{"mcp"}}

const oursJSON = `{"command":"/opt/Zoë's bin/tabwarden","args":["mcp"]}`

// user is a throwaway home, with nothing on its PATH.
type user struct {
	*testing.T
	home, code, desktop string
}

func newUser(t *testing.T) user {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "PATH": home, "XDG_CONFIG_HOME": "", "CLAUDE_CONFIG_DIR": ""} {
		t.Setenv(name, value)
	}
	root, _ := os.UserConfigDir()
	return user{t, home, filepath.Join(home, ".claude.json"), filepath.Join(root, "Claude/claude_desktop_config.json")}
}

func (u user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) write(path, text string) {
	u.check(os.MkdirAll(filepath.Dir(path), 0o700))
	u.check(os.WriteFile(path, []byte(text), 0o700))
}

func (u user) read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// hasClaude puts a stand-in on the PATH. It notes its arguments, and then runs script.
func (u user) hasClaude(script string) {
	u.write(filepath.Join(u.home, "claude"), "#!/bin/sh\nIFS='|'; echo \"$*\" >> \"$HOME/calls\"\n"+script)
}

func (u user) wantCalls(calls ...string) {
	u.Helper()
	if got := strings.TrimSpace(u.read(filepath.Join(u.home, "calls"))); got != strings.Join(calls, "\n") {
		u.Errorf("claude was run as:\n%s", got)
	}
}

func (u user) want(o Outcome, result Result, words ...string) {
	u.Helper()
	if o.Result != result {
		u.Fatalf("got %+v, want %s", o, result)
	}
	for _, word := range words {
		if !strings.Contains(strings.Join(o.Notes, "\n"), word) {
			u.Errorf("%q is not among the notes %q", word, o.Notes)
		}
	}
}

func (u user) wantJSON(path, want string) {
	u.Helper()
	if diff := cmp.Diff(want, string(encode(json.RawMessage(u.read(path))))); diff != "" {
		u.Error(diff)
	}
}

func TestDesktopKeepsAllElse(t *testing.T) {
	const added = `{"mcpServers":{"tabwarden":` + oursJSON + `}}`
	for name, c := range map[string]struct {
		before, after string
		result        Result
	}{
		"an empty file": {"", added, Added},
		"no servers":    {`{"mcpServers": null}`, added, Added},
		"a BOM, CRLF":   {"\ufeff{\r\n}\r\n", added, Added},
		"UTF-16":        {"\xff\xfe{\x00}\x00", added, Added},
		"order and spelling": {
			`{"z": 12345678901234567890, "mcpServers": {"b": {"url": "?a&b<\u00e9"}, "a": {}}, "a": [1.0]}`,
			`{"z":12345678901234567890,"mcpServers":{"b":{"url":"?a&b<\u00e9"},"a":{},"tabwarden":` + oursJSON + `},"a":[1.0]}`, Added,
		},
		"two blocks pasted in": {
			`{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}}`,
			`{"mcpServers":{"a":{}},"mcpServers":{"b":{},"tabwarden":` + oursJSON + `}}`, Added,
		},
		"another of that name": {`{"mcpServers": {"tabwarden": {"command": "npx"}}}`, added, Replaced},
		"Playwright's own": {
			`{"mcpServers": {"playwright": {"command": "npx"}}}`,
			`{"mcpServers":{"playwright":{"command":"npx"},"tabwarden":` + oursJSON + `}}`, Added,
		},
		"ours, under Claude Code's name": {`{"mcpServers": {"playwright": ` + oursJSON + `}}`, added, Updated},
		"ours, by a bare name": {
			`{"mcpServers": {"playwright": {"command": "tabwarden", "args": ["mcp", "-s", "x"], "env": {"A": "b"}, "timeout": 5}}}`,
			`{"mcpServers":{"tabwarden":{"command":"/opt/Zoë's bin/tabwarden","args":["mcp","-s","x"],"env":{"A":"b"},"timeout":5}}}`, Updated,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write(u.desktop, c.before)
			o := RegisterDesktop(ours)
			u.want(o, c.result, "open it again")
			u.wantJSON(u.desktop, c.after)
			if info, err := os.Stat(o.Backup); err != nil || info.Mode() != 0o600 || u.read(o.Backup) != c.before {
				t.Errorf("the backup holds %q (%v)", u.read(o.Backup), err)
			}
			if again := RegisterDesktop(ours); again.Result != Unchanged || again.Backup != "" {
				t.Errorf("a second run gave %+v", again)
			}
		})
	}
}

func TestFileThatMakesNoSenseIsLeftAlone(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"a\": 1,\n}":    "line 3",
		"{\n// mine\n}":      "line 2",
		"{“mcpServers”: {}}": "curly quotes",
		`{"mcpServers": {`:   "line 1",
		"{}\n{}":             "line 2",
		`[]`:                 "not a JSON object",
		`{"mcpServers": []}`: "mcpServers must be an object",
	} {
		u := newUser(t)
		u.hasClaude("")
		u.write(u.desktop, text)
		u.write(u.code, text)
		u.want(RegisterDesktop(ours), Failed, cause, u.desktop)
		u.want(RegisterCode(t.Context(), ours), Failed, cause, u.code)
		u.wantCalls()
		if u.read(u.desktop) != text || u.read(u.code) != text {
			t.Errorf("%q was changed", text)
		}
	}
}

func TestLinkAndModeAreKept(t *testing.T) {
	u := newUser(t)
	target := filepath.Join(u.home, "dotfiles/desktop.json")
	u.write(target, "{}")
	u.check(os.Chmod(target, 0o640))
	u.check(os.MkdirAll(filepath.Dir(u.desktop), 0o700))
	u.check(os.Symlink(target, u.desktop))
	u.want(RegisterDesktop(ours), Added)
	u.wantJSON(target, `{"mcpServers":{"tabwarden":`+oursJSON+`}}`)
	if info, _ := os.Stat(target); info.Mode() != 0o640 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestPathOfAnotherShellChangesNothing(t *testing.T) {
	u := newUser(t)
	u.write(u.desktop, "{}")
	with := func(path, home string) Entry {
		return Entry{ours.Command, ours.Args, map[string]string{"PATH": path, "TABWARDEN_HOME": home}}
	}
	u.want(RegisterDesktop(with("/bin", "/a")), Added)
	u.want(RegisterDesktop(with("/venv:/bin", "/a")), Unchanged)
	u.want(RegisterDesktop(with("/bin", "/b")), Updated)
}

func TestAbsentClientsGetNoFiles(t *testing.T) {
	u := newUser(t)
	u.want(RegisterCode(t.Context(), ours), NotFound)
	u.want(RegisterDesktop(ours), NotFound)
	if made, _ := os.ReadDir(u.home); len(made) > 0 {
		t.Errorf("made %v", made)
	}
	u.check(os.MkdirAll(filepath.Dir(u.desktop), 0o700))
	u.want(RegisterDesktop(ours), Added)
}

func TestCodeIsRegisteredByItsOwnCommand(t *testing.T) {
	u := newUser(t)
	u.hasClaude("")
	const before = `{"projects": {"/shop": {"mcpServers": {"playwright": {}}}, "/blog": {"mcpServers": {}}}}`
	u.write(u.code, before)
	o := RegisterCode(t.Context(), ours)
	u.want(o, Added, "/shop has its own", "--scope local playwright")
	u.wantCalls("mcp|add|--scope|user|playwright|--|/opt/Zoë's bin/tabwarden|mcp")
	if len(o.Notes) != 1 || u.read(o.Backup) != before || u.read(u.code) != before {
		t.Errorf("got %+v", o)
	}
}

func TestCodeKeepsItsOldEntryIfTheNewIsRefused(t *testing.T) {
	const (
		old    = `{"command":"npx"}`
		before = `{"mcpServers":{"playwright":` + old + `}}`
		remove = "mcp|remove|--scope|user|playwright"
		add    = "mcp|add-json|--scope|user|playwright|"
	)
	u := newUser(t)
	u.write(u.code, before)
	u.hasClaude("")
	u.want(RegisterCode(t.Context(), ours), Replaced, "The backup has its entry")
	u.wantCalls(remove, add+oursJSON)

	u = newUser(t)
	u.write(u.code, before)
	u.hasClaude(`[ "$2" = remove ] || { echo blocked by policy; exit 1; }; echo {} > "$HOME/.claude.json"`)
	u.want(RegisterCode(t.Context(), ours), Failed, "blocked by policy")
	u.wantCalls(remove, add+oursJSON, add+old)
	u.wantJSON(u.code, before)
}

func TestCodeWithNoCommandOnThePath(t *testing.T) {
	u := newUser(t)
	t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(u.home, "work"))
	file := filepath.Join(u.home, "work/.claude.json")
	u.write(file, `{"numStartups": 3}`)
	u.want(RegisterCode(t.Context(), ours), Added)
	u.wantJSON(file, `{"numStartups":3,"mcpServers":{"playwright":`+oursJSON+`}}`)
}

func TestLine(t *testing.T) {
	e := Entry{ours.Command, ours.Args, map[string]string{"TABWARDEN_HOME": "/my home"}}
	const want = `claude mcp add --env 'TABWARDEN_HOME=/my home' --scope user playwright -- '/opt/Zoë'\''s bin/tabwarden' mcp`
	if e.Line() != want {
		t.Errorf("got %s", e.Line())
	}
}
