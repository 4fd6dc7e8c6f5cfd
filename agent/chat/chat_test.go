package chat

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
)

func (w *world) ownChat() *client {
	return w.chat(os.Getenv("CHAT_SERVER"), "serve", "own").lists("own")
}

func TestChatWatchesFromItsStartAndHearsOfADownload(t *testing.T) {
	w := newWorld(t)
	w.startAgent()
	t.Setenv("PLAYWRIGHT_MCP_OUTPUT_DIR", "/out")
	c := w.ownChat()
	if watch := <-w.watches; watch != (api.Watch{Chat: "shop", Downloads: "/out"}) {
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

func TestOwnToolsGoToTheAgent(t *testing.T) {
	w := newWorld(t)
	actions, gone := make(chan api.Request, 1), make(chan bool)
	api.Perform(&w.mux, func(ctx context.Context, r api.Ask) error {
		actions <- r
		if r.Message == "Wait" {
			<-ctx.Done()
			close(gone)
		}
		return nil
	})
	api.Handle(&w.mux, func(_ context.Context, r api.Show) (api.Tabs, error) {
		actions <- r
		return api.Tabs{Tabs: []model.Tab{cart}}, nil
	})
	w.startAgent()
	c := w.ownChat()
	for _, bad := range []string{`null`, `{"message":" "}`, `{"message":7}`} {
		contains(t, c.calls("ask_person", bad), `"isError":true`, "needs a message")
	}
	contains(t, c.calls("ask_person", `{"message":"Sign in"}`), "marked it done")
	if action := <-actions; action != (api.Ask{Session: "shop", Message: "Sign in"}) {
		t.Errorf("asked with %+v", action)
	}
	contains(t, c.calls("show_tab", "{}"), "now sees", "shop.example/cart")
	if action := <-actions; action != (api.Show{Session: "shop"}) {
		t.Errorf("showed with %+v", action)
	}
	fmt.Fprintln(c.to, `{"id":2,"method":"tools/call","params":{"name":"ask_person","arguments":{"message":"Wait"}}}`)
	<-actions
	fmt.Fprintln(c.to, `{"method":"notifications/cancelled","params":{"requestId":2}}`)
	<-gone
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
		if got := outputFolder(strings.Fields(c.command)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
