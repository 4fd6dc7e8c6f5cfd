package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/mcp"
)

// Playwright MCP reads the files of these tools itself, so the gateway sees only bytes. Many of its
// other tools read or write the file that their argument "filename" names.
var uploadTools = []string{"browser_file_upload", "browser_drop"}

// checkFiles has the agent pass each file that a call names, and record those that go to a page.
func (n *news) checkFiles(ctx context.Context, call mcp.Call) error {
	var (
		arguments map[string]json.RawMessage // A struct would take "Paths" for "paths".
		paths     []string
		filename  string
	)
	// The server reports what is wrong with its own arguments.
	_ = json.Unmarshal(call.Arguments, &arguments)
	_ = json.Unmarshal(arguments["filename"], &filename)
	uploads := slices.Contains(uploadTools, call.Name)
	if uploads {
		_ = json.Unmarshal(arguments["paths"], &paths)
	} else if filename != "" {
		paths = []string{filename}
	}
	for _, path := range paths {
		whole, err := filepath.Abs(path)
		if err == nil {
			action := api.Upload{Session: n.chat.Session, Tab: n.link.Get().LastUsed, Path: whole, DryRun: !uploads}
			err = api.Send(ctx, n.chat.Agent, action)
		}
		if err != nil {
			return fmt.Errorf("tabwarden did not make this call: %w", err)
		}
	}
	return nil
}
