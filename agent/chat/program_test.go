package chat

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const index = copiesDir + "/index.json"

// release puts a version in the registry, and lets a day pass.
func (w *world) release(version string) {
	w.write("latest", version)
	if text, err := os.ReadFile(w.path(index)); err == nil {
		w.write(index, regexp.MustCompile(`"checked": "\d+`).ReplaceAllString(string(text), `"checked": "2001`))
	}
}

func (w *world) copies() []string {
	programs, _ := filepath.Glob(w.path(copiesDir + "/copy-*/node_modules/@playwright/mcp/cli"))
	return programs
}

// upgrade has a chat browse until a new version is ready.
func (w *world) upgrade(from, to string) {
	w.release(to)
	c := w.chat().lists(from)
	c.calls("click", "{}")
	eventually(w.T, func() bool {
		files, _ := filepath.Glob(w.path(answersDir + "/*.json"))
		answers, _ := os.ReadFile(files[0])
		return strings.Contains(string(answers), "tool "+to)
	})
	c.end()
}

func TestDefaultServerIsInstalledOnceAndStartsAtTheFirstCall(t *testing.T) {
	w := newWorld(t)
	w.release("1")
	for _, c := range []*client{w.chat(), w.chat(), w.chat()} {
		c.lists("1").end()
	}
	if log, _ := os.ReadFile(w.path("log")); strings.Count(string(log), "npm") != 1 {
		t.Errorf("ran %q", log)
	}
	w.write("log", "")
	c := w.chat().lists("1")
	w.ran()
	contains(t, c.calls("click", "{}"), `"click"`)
	c.end()
	w.ran("server 1")

	w.chat("--caps", "pdf").lists("1 --caps pdf").end()
	w.ran("server 1 --caps pdf")
}

func TestRefreshReadiesTheNextChatAndKeepsWhatIsInUse(t *testing.T) {
	w := newWorld(t)
	w.release("1")
	w.chat().lists("1").end()
	idle := w.chat().lists("1")
	w.write("log", "")
	w.upgrade("1", "2")
	w.ran("server 1", "npm", "server 2", "server 2")
	w.chat().lists("2").end()
	w.ran()

	w.upgrade("2", "3")
	if len(w.copies()) != 3 {
		t.Errorf("beside an idle chat of the first: %q", w.copies())
	}
	contains(t, idle.calls("click", "{}"), `"click"`)
	idle.end()
	w.chat().lists("3").end()
	if w.upgrade("3", "4"); len(w.copies()) != 2 {
		t.Errorf("with no old chat: %q", w.copies())
	}
}

func TestFailedRefreshKeepsTheLastThatWorked(t *testing.T) {
	w := newWorld(t)
	w.startAgent()
	w.release("1")
	w.chat().lists("1").end()
	for want, spoil := range map[string]func(){"it is broken": func() {}, "no network": func() { _ = os.Remove(w.path("latest")) }} {
		w.release("broken")
		spoil()
		c := w.chat().lists("1")
		c.calls("click", "{}")
		contains(t, (<-c.warning).Error(), "cannot refresh", want)
		c.end()
		w.write("log", "")

		c = w.chat().lists("1")
		contains(t, c.calls("click", "{}"), `"click"`)
		c.end()
		if w.ran("server 1"); len(w.copies()) != 1 {
			t.Errorf("kept %q", w.copies())
		}
	}
}

func TestDamagedCopyIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.release("1")
	w.chat().lists("1").end()
	w.upgrade("1", "2")
	// The first time there is an older copy to go back to, and the second time there is none.
	for _, versions := range [][2]string{{"2", "1"}, {"1", "2"}} {
		for _, program := range w.copies() {
			if text, _ := os.ReadFile(program); strings.Contains(string(text), "serve "+versions[0]) {
				w.write(strings.TrimPrefix(program, w.dir), "#!/bin/sh\nexit 9\n")
			}
		}
		c := w.chat().lists(versions[0])
		contains(t, c.calls("click", "{}"), "ended with code 9")
		_, warnings := c.end()
		contains(t, warnings, "has been replaced")
		w.chat().lists(versions[1]).end()
	}
}

func TestDamagedIndexOrMissingCopyIsInstalledAgain(t *testing.T) {
	w := newWorld(t)
	w.release("1")
	w.chat().lists("1").end()
	for _, spoil := range []func(){func() { w.write(index, "{") }, func() { _ = os.Remove(w.copies()[0]) }} {
		spoil()
		c := w.chat().lists("1")
		contains(t, c.calls("click", "{}"), `"click"`)
		if c.end(); len(w.copies()) != 1 {
			t.Errorf("kept %q", w.copies())
		}
	}
}

func TestNpxStandsInUntilAnInstallWorks(t *testing.T) {
	w := newWorld(t)
	_, warnings := w.chat("--headless").lists("npx -y @playwright/mcp@latest --headless").end()
	contains(t, warnings, "using npx", "no network")
	w.release("1")
	w.chat("--headless").lists("1 --headless")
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
