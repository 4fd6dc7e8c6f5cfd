package chat

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// projectFolder is the folder that a chat works in, until its client names a root.
func projectFolder() string {
	if folder := os.Getenv("CLAUDE_PROJECT_DIR"); filepath.IsAbs(folder) {
		return filepath.Clean(folder)
	}
	here, _ := os.Getwd()
	return cmp.Or(here, "/") // It may have been deleted.
}

// outputFolder is where a chat's downloads go: the folder in which Playwright MCP keeps its own
// files, since that is one that the model may read and upload from.
func outputFolder(command []string, project string) string {
	folder := os.Getenv("PLAYWRIGHT_MCP_OUTPUT_DIR")
	for i, word := range command {
		if value, ok := strings.CutPrefix(word, "--output-dir="); ok {
			folder = value
		} else if word == "--output-dir" && i+1 < len(command) {
			folder = command[i+1]
		}
	}
	const usual = ".playwright-mcp"
	if path, err := filepath.Abs(folder); folder != "" && err == nil {
		return path
	}
	if project == "/" || unix.Access(project, unix.W_OK) != nil { // Claude Desktop starts its servers in the root folder.
		project = os.TempDir()
	}
	return filepath.Join(project, usual)
}
