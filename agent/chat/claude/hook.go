package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tabwarden/launchd"
)

const (
	hooksKey  = "hooks"
	hookEvent = "PreToolUse"
	// Claude Desktop's Code tab has the tools of both entries.
	hookMatcher = "mcp__" + CodeName + "__.*|mcp__" + DesktopName + "__.*"
)

var hookOfAnyCopy = regexp.MustCompile(`(^|[/ ])tabwarden'? hook$`)

// hookCommand is the shell command that runs the hook of e's program, in e's home.
func (e Entry) hookCommand() string {
	command := launchd.Command{e.Command, "hook"}.String()
	if home := e.Env["TABWARDEN_HOME"]; home != "" {
		return "TABWARDEN_HOME=" + launchd.Command{home}.String() + " " + command
	}
	return command
}

// isOwnHook says whether a command is the hook of e's program, wherever that was.
func (e Entry) isOwnHook(command string) bool {
	return hookOfAnyCopy.MatchString(command) || strings.HasSuffix(command, Entry{Command: e.Command}.hookCommand())
}

func hooksFile() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
}

// RegisterHook adds the hook of e's program to Claude Code's settings, beside the person's own hooks.
func RegisterHook(e Entry) Outcome {
	o := Outcome{Client: "Claude Code's hook", File: hooksFile()}
	s, err := readSettings(o.File, hooksKey)
	var groups []json.RawMessage
	if err == nil {
		groups, o.Result, err = e.withHook(s)
	}
	if err == nil && o.Result != Unchanged {
		if o.Backup, err = s.backUp(); err == nil {
			err = s.write(s.section.with(hookEvent, encode(groups)))
		}
	}
	if err != nil {
		o.Result = Failed
		o.note("%v", err)
	} else if hooksAreOff(s) {
		o.note("disableAllHooks is set there, so subagents will share one tab until it is removed.")
	}
	return o
}

func hooksAreOff(s settings) bool { return string(s.top.get("disableAllHooks")) == "true" }

// withHook returns the groups of PreToolUse hooks with e's among them. An earlier one keeps its place and its matcher.
func (e Entry) withHook(s settings) ([]json.RawMessage, Result, error) {
	var groups []json.RawMessage
	if raw := s.section.get(hookEvent); raw != nil && json.Unmarshal(raw, &groups) != nil {
		return nil, Failed, fmt.Errorf("%s: %s must be a list, in [brackets]: correct that, then run this again", s.path, hookEvent)
	}
	for i, raw := range groups {
		group, _ := parseObject(raw) // What does not fit is not ours.
		var hooks []json.RawMessage
		_ = json.Unmarshal(group.get(hooksKey), &hooks)
		at := slices.IndexFunc(hooks, func(hook json.RawMessage) bool { return e.isOwnHook(decodeEntry(hook).Command) })
		if at < 0 {
			continue
		} else if decodeEntry(hooks[at]).Command == e.hookCommand() {
			return groups, Unchanged, nil
		}
		hook, _ := parseObject(hooks[at])
		hooks[at] = hook.with("command", encode(e.hookCommand())).raw()
		groups[i] = group.with(hooksKey, encode(hooks)).raw()
		return groups, Updated, nil
	}
	hook := object{}.with("type", encode("command")).with("command", encode(e.hookCommand()))
	return append(groups, object{}.with("matcher", encode(hookMatcher)).with(hooksKey, encode([]json.RawMessage{hook.raw()})).raw()), Added, nil
}

// Advice names what an earlier set-up of e's program lacks.
func Advice(e Entry) (advice []string) {
	const fix = " Run `tabwarden setup --apply`."
	usesOurs := func(path string) bool {
		s, _ := readSettings(path, serversKey) // A file that cannot be read has no entry.
		return e.runsSameServer(decodeEntry(s.section.get(CodeName)))
	}
	if usesOurs(codeFile()) {
		s, _ := readSettings(hooksFile(), hooksKey)
		if _, result, _ := e.withHook(s); result == Added || result == Failed {
			advice = append(advice, "Claude Code lacks tabwarden's hook, so a chat's subagents share one tab and can type into each other's pages."+fix)
		} else if hooksAreOff(s) {
			advice = append(advice, "disableAllHooks in "+s.path+" turns off tabwarden's hook, so a chat's subagents share one tab.")
		}
	}
	if usesOurs(desktopFile()) {
		advice = append(advice, fmt.Sprintf("Claude Desktop's entry is named %q, so in its Code tab it replaces Claude Code's.", CodeName)+fix)
	}
	return advice
}
