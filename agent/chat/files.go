package chat

import (
	"context"
	"path/filepath"
	"slices"

	"tabwarden/agent/api"
)

// Playwright MCP reads the files of these tools itself, so the gateway sees only bytes. Many of its
// other tools read or write the file that their argument "filename" names.
var uploadTools = []string{"browser_file_upload", "browser_drop"}

// checkFiles has the agent pass each file that a call names, and record those that go to a page.
func checkFiles(ctx context.Context, agent api.Caller, upload api.Upload, tool string, all arguments, folder string) error {
	paths := argument[[]string](all, "paths")
	if !slices.Contains(uploadTools, tool) {
		paths, upload.DryRun = []string{argument[string](all, "filename")}, true
	}
	for _, path := range paths {
		if path == "" {
			continue
		}
		upload.Path = within(folder, path)
		if err := api.Send(ctx, agent, upload); err != nil {
			return err
		}
	}
	return nil
}

// within makes a path whole.
func within(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
