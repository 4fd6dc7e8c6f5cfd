package chat

import (
	"encoding/json"
	"os"
	"testing"
)

const (
	install = "npm @playwright/mcp@0.0.86"
	program = "servers/playwright-mcp/0.0.86/node_modules/@playwright/mcp/cli"
)

func TestDefaultServerIsTheOneThatTheTestsRun(t *testing.T) {
	var project struct{ DevDependencies map[string]string }
	data, _ := os.ReadFile("../../package.json")
	if server := DefaultServer(""); json.Unmarshal(data, &project) != nil || project.DevDependencies[server.Name] != server.Version {
		t.Errorf("%s is not in package.json", server)
	}
}

func TestDefaultServerIsInstalledOnceBehindTheHandshake(t *testing.T) {
	w := newWorld(t)
	w.write("release", "1")
	w.write("slow", "")
	c := w.chat()
	contains(t, c.ask("initialize", "{}"), `"Playwright"`)
	if err := os.Remove(w.path("slow")); err != nil {
		t.Fatal(err)
	}
	c.lists("1").end()
	w.ran(install, "server 1 --version", "server 1")

	c = w.chat().lists("1")
	w.ran()
	contains(t, c.calls("click", "{}"), `"click"`)
	w.ran("server 1")
}

func TestDamagedCopyIsReplacedByOneThatWorks(t *testing.T) {
	w := newWorld(t)
	w.write("release", "1")
	w.chat().lists("1").end()
	w.write(program, "#!/bin/sh\nexit 9\n")
	w.write("release", "broken")
	c := w.chat()
	c.ask("initialize", "{}")
	contains(t, c.calls("click", "{}"), "ended with code 9")
	_, warnings := c.end()
	contains(t, warnings, "cannot replace")

	w.write("release", "2")
	_, warnings = w.chat().end() // After a failure, the next chat starts its server at once.
	contains(t, warnings, "has been replaced")
	w.chat().lists("2")
}

func TestNpxStandsInUntilAnInstallWorks(t *testing.T) {
	w := newWorld(t)
	_, warnings := w.chat("--headless").lists("npx -y @playwright/mcp@0.0.86 --headless").end()
	contains(t, warnings, "using npx", "no network")
	w.write("release", "1")
	w.chat("--caps").lists("1 --caps")
}

func TestAnswersAreFiledByCommandVersionAndSettings(t *testing.T) {
	w := newWorld(t)
	w.write("server", "#!/bin/sh\nexec \"$CHAT_SERVER\" serve own\n")
	w.write("settings.json", "{}")
	command := []string{"server", "--config=" + w.path("settings.json")}
	for _, c := range []struct {
		name   string
		change func()
		asks   bool
	}{
		{"the first chat", func() {}, true},
		{"another terminal", func() { t.Setenv("TERM_SESSION_ID", "2") }, false},
		{"another folder", func() { t.Chdir(w.dir) }, false},
		{"a variable", func() { t.Setenv("PLAYWRIGHT_MCP_CAPS", "pdf") }, true},
		{"an option", func() { command = append(command, "--more") }, true},
		{"its settings", func() { w.write("settings.json", "{ }") }, true},
		{"its package", func() { w.write("package.json", "{}") }, true},
		{"its program", func() { w.write("server", "#!/bin/sh\n exec \"$CHAT_SERVER\" serve own\n") }, true},
		{"nothing", func() {}, false},
	} {
		c.change()
		w.write("log", "")
		w.chat(command...).lists("own").end()
		if log, _ := os.ReadFile(w.path("log")); len(log) > 0 != c.asks {
			t.Errorf("%s: ran %q", c.name, log)
		}
	}
}
