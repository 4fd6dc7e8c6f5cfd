package model

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var names = map[string]bool{
	"a": true, "default": true, "my project": true, "_v1.2-": true, "7": true, "日本語": true, "cafe\u0301": true,
	strings.Repeat("é", 64): true, strings.Repeat("𐐀", 64): true,

	"": false, " a": false, "a ": false, "a\n": false, "a\u00a0b": false, "-a": false, "..": false, "a/b": false,
	"a·b": false, "🙂": false, "\u0301a": false, "a\u202e": false, strings.Repeat("a", 65): false,
}

var groups = map[Group]string{
	{"Claude", "yellow"}:           "default",
	{"Claude · default", "yellow"}: "default",
	{"Claude · shop", "yellow"}:    "shop",
	{"Claude · shop", "blue"}:      "",
	{"· shop", "yellow"}:           "shop",
	{"· shop", "blue"}:             "",
	{"·shop", "yellow"}:            "",
	{"• shop", "yellow"}:           "",
	{"· ", "yellow"}:               "",
	{"Claude · · shop", "yellow"}:  "",
	{"Claude", "grey"}:             "",
	{"claude", "yellow"}:           "",
	{"Claude ", "yellow"}:          "",
	{"Claude - shop", "yellow"}:    "",
	{"My Claude · shop", "yellow"}: "",
	{"", "yellow"}:                 "",
	{}:                             "",
}

func TestNames(t *testing.T) {
	for name, valid := range names {
		owner := Group{Title(name), groupColor}.Session()
		if err := CheckName(name); (err == nil) != valid || valid && owner != name || !valid && owner != "" {
			t.Errorf("%q: %v, and its group belongs to %q", name, err, owner)
		}
	}
}

func TestGroups(t *testing.T) {
	for group, want := range groups {
		if got := group.Session(); got != want {
			t.Errorf("%+v belongs to %q, want %q", group, got, want)
		}
	}
}

func TestLongTitle(t *testing.T) {
	for title, want := range map[string]string{"· shop": "Claude · shop", "Claude · shop": "Claude · shop", "· a/b": "· a/b", "Reading": "Reading"} {
		if got := (Group{Title: title}).LongTitle(); got != want {
			t.Errorf("%q is spelled out as %q, want %q", title, got, want)
		}
	}
}

func TestNameFrom(t *testing.T) {
	for text, want := range map[string]string{"shop": "shop", "My App (2)": "My-App-2", ".dotfiles": "dotfiles", "/": "default"} {
		if got := NameFrom(text); got != want {
			t.Errorf("NameFrom(%q) = %q, want %q", text, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(1, 70).Draw(t, "times"))
		if err := CheckName(NameFrom(text) + "-999"); err != nil {
			t.Fatal(err)
		}
	})
}

func TestExtensionAgrees(t *testing.T) {
	source, err := os.ReadFile("../../extension/src/strip/sessions.js")
	if err != nil {
		t.Fatal(err)
	}
	var checks [][]any // a function of sessions.js, its argument, and our own answer
	for name := range names {
		group := Group{Title(name), groupColor}
		checks = append(checks, []any{"isName", name, CheckName(name) == nil}, []any{"titleOf", name, group.Title}, []any{"sessionOf", group, group.Session()})
	}
	for group := range groups {
		checks = append(checks, []any{"sessionOf", group, group.Session()})
	}
	list, _ := json.Marshal(checks)
	node := exec.Command("node", "--input-type=module")
	node.Stdin = bytes.NewBufferString(string(source) + `
		const functions = { isName, titleOf, sessionOf };
		console.log(JSON.stringify(` + string(list) + `.filter(([name, given, want]) => functions[name](given) !== want)));`)
	if out, err := node.CombinedOutput(); string(out) != "[]\n" {
		t.Errorf("the extension disagrees on %s (%v)", out, err)
	}
}
