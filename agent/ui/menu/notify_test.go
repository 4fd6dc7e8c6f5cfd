package menu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeTool puts a shell script first on PATH, and returns the file that it knows as $out.
func fakeTool(t *testing.T, name, script string) (out string) {
	t.Helper()
	dir := t.TempDir()
	tool := filepath.Join(dir, name)
	if err := os.WriteFile(tool, []byte("#!/bin/sh\nout=\"$0.out\"\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return tool + ".out"
}

func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestOsascriptGetsTheTextAsArguments(t *testing.T) {
	out := fakeTool(t, "osascript", `printf '%s\n' "$@" >"$out"`)
	title, body := "-e", `say "hello" & \ goodbye`
	if err := notifyByScript(t.Context(), title, body); err != nil {
		t.Fatal(err)
	}
	script, arguments, _ := strings.Cut(contents(out), "\n--\n")
	if arguments != title+"\n"+body+"\n" || strings.Contains(script, "hello") {
		t.Errorf("script %q, arguments %q", script, arguments)
	}
}

func TestOsascriptFailureIsReported(t *testing.T) {
	fakeTool(t, "osascript", "echo not allowed >&2; exit 1")
	if err := notifyByScript(t.Context(), "a", "b"); err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("got %v", err)
	}
}
