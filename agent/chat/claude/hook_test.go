package claude

import (
	"path/filepath"
	"strings"
	"testing"
)

const ourHook = `{"type":"command","command":"'/opt/Zoë'\\''s bin/tabwarden' hook"}`

func (u user) hooks() string { return filepath.Join(u.home, ".claude/settings.json") }

func TestHookGoesBesideThePersonsOwn(t *testing.T) {
	const (
		theirs = `{"matcher":"Bash","hooks":[{"type":"command","command":"check"}]}`
		group  = `{"matcher":"mcp__playwright__.*|mcp__tabwarden__.*","hooks":[` + ourHook + `]}`
	)
	for name, c := range map[string]struct {
		before, after string
		result        Result
	}{
		"no settings": {"", `{"hooks":{"PreToolUse":[` + group + `]}}`, Added},
		"other hooks": {
			`{"model":"x","hooks":{"Stop":[],"PreToolUse":[` + theirs + `]}}`,
			`{"model":"x","hooks":{"Stop":[],"PreToolUse":[` + theirs + `,` + group + `]}}`, Added,
		},
		"a program that has moved": {
			`{"hooks":{"PreToolUse":[{"matcher":"mcp__.*","hooks":[{"command":"check"},{"type":"command","command":"/old/tabwarden hook"}]}]}}`,
			`{"hooks":{"PreToolUse":[{"matcher":"mcp__.*","hooks":[{"command":"check"},` + ourHook + `]}]}}`, Updated,
		},
		"no list": {`{"hooks":{"PreToolUse":{}}}`, `{"hooks":{"PreToolUse":{}}}`, Failed},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			if c.before != "" {
				u.write(u.hooks(), c.before)
			}
			u.want(RegisterHook(ours), c.result)
			u.wantJSON(u.hooks(), c.after)
			if c.result != Failed {
				u.want(RegisterHook(ours), Unchanged)
			}
		})
	}
}

func TestAdviceNamesWhatAnOldSetUpLacks(t *testing.T) {
	u := newUser(t)
	advises := func(parts ...string) {
		t.Helper()
		advice := Advice(ours)
		if len(advice) != len(parts) {
			t.Fatalf("got %q, want %q", advice, parts)
		}
		for i, part := range parts {
			if !strings.Contains(advice[i], part) {
				t.Errorf("no %q in %q", part, advice[i])
			}
		}
	}
	u.write(u.code, `{"mcpServers":{"playwright":{"command":"npx"}}}`)
	advises()
	u.write(u.code, `{"mcpServers":{"playwright":`+oursJSON+`}}`)
	u.write(u.desktop, u.read(u.code))
	advises("lacks tabwarden's hook", "Code tab")
	RegisterHook(ours)
	RegisterDesktop(ours)
	advises()
	u.write(u.hooks(), strings.Replace(u.read(u.hooks()), "{", `{"disableAllHooks":true,`, 1))
	advises("disableAllHooks")
}
