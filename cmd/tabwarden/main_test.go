package main

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tabwarden": main}) }

// TestScripts runs the commands with the agent down.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Setup: isolate, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "fields": fields},
	})
}

// isolate gives a script its own home, and stand-ins for the programs that could reach beyond it.
func isolate(env *testscript.Env) error {
	home, bin := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "bin")
	env.Setenv("HOME", filepath.Join(env.WorkDir, "user"))
	env.Setenv("TABWARDEN_HOME", home)
	env.Setenv("GORACE", "atexit_sleep_ms=0") // The race detector would add a second to each command.
	env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
	err := errors.Join(os.MkdirAll(home, 0o700), os.MkdirAll(bin, 0o700),
		os.WriteFile(home+"/config.toml", []byte("[chrome]\npath = '"+bin+"/chrome'\n"), 0o600))
	for _, name := range []string{"chrome", "npx", "systemctl", "launchctl"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho "+name+` "$@"`+"\n"), 0o700))
	}
	return err
}

// exits runs tabwarden and requires an exit code: exits CODE ARG...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err, code := ts.Exec("tabwarden", args[1:]...), 0
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		code = failure.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
}

// fields requires stdout to be JSON with certain values: fields PATH[=JSON]..., as in problems.0.code="x".
func fields(ts *testscript.TestScript, _ bool, args []string) {
	var root any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &root))
	values := map[string]string{}
	flatten(values, "", root)
	for _, arg := range args {
		path, want, exact := strings.Cut(arg, "=")
		if got, found := values["."+path]; !found || exact && got != want {
			ts.Fatalf("want %s, got %q among %q", arg, got, slices.Sorted(maps.Keys(values)))
		}
	}
}

func flatten(values map[string]string, path string, value any) {
	text, _ := json.Marshal(value)
	values[path] = string(text)
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			flatten(values, path+"."+key, inner)
		}
	case []any:
		values[path+".length"] = strconv.Itoa(len(value))
		for i, inner := range value {
			flatten(values, path+"."+strconv.Itoa(i), inner)
		}
	}
}

func TestEveryCommandHasHelpAndAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" || !cmd.HasSubCommands() && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has the summary %q and the example %q", cmd.CommandPath(), cmd.Short, cmd.Example)
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check((&cli{}).root())
}
