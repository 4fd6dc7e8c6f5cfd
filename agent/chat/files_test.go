package chat

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/mcp"
)

func TestTheAgentPassesEachFileThatAToolNames(t *testing.T) {
	w := newWorld(t)
	asked := make(chan string, 10)
	api.Perform(&w.mux, func(_ context.Context, action api.Upload) error {
		if strings.HasPrefix(action.Path, "/hidden") {
			return errors.New("it is hidden")
		}
		asked <- fmt.Sprint(action.Path, " uploads ", !action.DryRun)
		return nil
	})
	w.startAgent()
	n := newNews(Chat{Agent: api.Client(w.path("socket")), Session: "shop"})
	here, _ := filepath.Abs("shot.png")
	for _, c := range []struct {
		tool, arguments string
		passed          []string
		refused         bool
	}{
		{"browser_file_upload", `{"paths":["/a","/b"]}`, []string{"/a uploads true", "/b uploads true"}, false},
		{"browser_take_screenshot", `{"filename":"shot.png"}`, []string{here + " uploads false"}, false},
		{"browser_drop", `{"paths":["/hidden/a"],"Paths":["/a"]}`, nil, true},
		{"browser_evaluate", `{"filename":"/hidden/config.toml"}`, nil, true},
		{"browser_file_upload", `{"paths":7}`, nil, false},
		{"browser_type", `{"text":"/hidden"}`, nil, false},
	} {
		err := n.checkFiles(t.Context(), mcp.Call{Name: c.tool, Arguments: []byte(c.arguments)})
		var passed []string
		for len(asked) > 0 {
			passed = append(passed, <-asked)
		}
		if (err != nil) != c.refused || !slices.Equal(passed, c.passed) {
			t.Errorf("%s %s: passed %q, and then %v", c.tool, c.arguments, passed, err)
		}
	}
}
