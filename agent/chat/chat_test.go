package chat

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/record/activity"
)

func (w *world) ownChat() *client {
	return w.chat(os.Getenv("CHAT_SERVER"), "serve", "own").lists("own")
}

func TestChatWatchesFromItsStartAndHearsOfADownload(t *testing.T) {
	w := newWorld(t)
	w.startAgent()
	t.Setenv("PLAYWRIGHT_MCP_OUTPUT_DIR", "/out")
	t.Setenv("CLAUDE_PROJECT_DIR", "/project")
	c := w.ownChat()
	if watch := <-w.watches; watch != (api.Watch{Chat: "shop", Folder: "/project", Downloads: "/out"}) {
		t.Errorf("watches as %+v", watch)
	}
	update := running(1)
	update.Events = []activity.Event{activity.Downloaded("other", "/theirs.txt", "", ""), activity.Downloaded("shop", "/out/a.txt", "", "")}
	w.updates <- update
	eventually(t, func() bool {
		result := c.calls("click", "{}")
		return strings.Contains(result, "/out/a.txt") && !strings.Contains(result, "theirs")
	})
	if result := c.calls("click", "{}"); strings.Contains(result, noticeHeading) {
		t.Errorf("told twice: %s", result)
	}
}

func TestAgentDownIsExplainedAndItsReturnStopsOneCall(t *testing.T) {
	w := newWorld(t)
	c := w.ownChat()
	contains(t, c.calls("failing", "{}"), "agent is not running", "tabwarden start")
	if result := c.calls("click", "{}"); strings.Contains(result, noticeHeading) {
		t.Errorf("a call that needed no agent got %s", result)
	}
	contains(t, c.calls("ask_person", `{"message":"Help"}`), `"isError":true`, "tabwarden start")
	contains(t, (<-c.warning).Error(), "agent is not running")

	stop := w.startAgent()
	if result := c.calls("failing", "{}"); strings.Contains(result, noticeHeading) || len(w.watches) != 1 {
		t.Errorf("with the agent up: %s", result)
	}
	stop()
	contains(t, (<-c.warning).Error(), "agent is not running")
	contains(t, c.calls("type", "{}"), "did not make this call", "tabwarden start")
	w.startAgent()
	contains(t, c.calls("type", "{}"), "did not make this call", "tabwarden restarted")
	contains(t, c.calls("type", "{}"), `"failing click failing type"`)
}

func TestRootNamesTheSessionUntilItHasBrowsed(t *testing.T) {
	w := newWorld(t)
	w.startAgent()
	t.Setenv("CLAUDE_PROJECT_DIR", "/first")
	chat := w.settings()
	chat.Session, chat.Command = "", []string{os.Getenv("CHAT_SERVER"), "serve", "own"}
	c := w.run(chat)
	c.ask("initialize", `{"capabilities":{"roots":{}}}`)
	if watch := <-w.watches; watch.Chat != "first" {
		t.Errorf("watches as %+v", watch)
	}
	for _, step := range [][2]string{{"initialized", "shop"}, {"roots/list_changed", "later"}} {
		folder := w.path(step[1])
		fmt.Fprintf(c.to, `{"method":"notifications/%s"}`+"\n", step[0])
		var asked struct{ ID string }
		line, _ := c.from.ReadBytes('\n')
		if err := errors.Join(json.Unmarshal(line, &asked), os.Mkdir(folder, 0o700)); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(c.to, `{"id":%q,"result":{"roots":[{"uri":"file://%s"}]}}`+"\n", asked.ID, folder)
		contains(t, c.calls("click", "{}"), `"ws://shop"`)
		if watch := <-w.watches; watch != (api.Watch{Chat: "shop", Folder: folder, Downloads: folder + "/.playwright-mcp"}) {
			t.Errorf("watches as %+v", watch)
		}
	}
	if Names(w.path("chats")).Held("first") {
		t.Error("the first name is still held")
	}
}

func TestOutputFolder(t *testing.T) {
	here := t.TempDir()
	for _, c := range []struct{ dir, variable, command, want string }{
		{here, "", "", here + "/.playwright-mcp"},
		{"/", "", "--output-dir", filepath.Join(os.TempDir(), ".playwright-mcp")},
		{here, "out", "", here + "/out"},
		{here, "out", "--output-dir /files", "/files"},
		{"/", "", "node cli.js --output-dir=files", "/files"},
	} {
		t.Chdir(c.dir)
		t.Setenv("PLAYWRIGHT_MCP_OUTPUT_DIR", c.variable)
		if got := outputFolder(strings.Fields(c.command), c.dir); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
